//! A GPU as `--gpu` takes it: by its name, or by its rates.

use std::fmt;
use std::str::FromStr;

use super::gpus::GPUS;
use super::{DeviceProperties, Gpu, Maker, Precision};

/// The words with which the user gives the first peaks of a GPU. They follow from no other peak: f32
/// has half the 16-bit rate on some GPUs, and a thirtieth on others.
const WIDE_PEAKS: [&str; 3] = ["f64", "f32", "tf32"];
const MAKERS: [(Maker, &str); 2] = [(Maker::Nvidia, "nvidia"), (Maker::Amd, "amd")];

/// Reads a name in any letter case, or `TFLOPS,GBPS`: a dense 16-bit rate and a bandwidth. The maker
/// and other peaks may follow those, as in `165,1008,nvidia,f32=82.6`.
impl FromStr for Gpu {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_lowercase();
        let plain = |name: &str| name.replace(['-', ' '], "");
        let named = |gpu: &&Self| gpu.name.is_some_and(|it| plain(it) == plain(&text));
        let rate = |text: &str| text.trim().parse().ok().filter(|it| (1e-3..1e9).contains(it));
        let described = || {
            let mut words = text.split(',').map(str::trim);
            let (bits16, gigabytes_per_second): (f64, _) =
                (rate(words.next()?)?, rate(words.next()?)?);
            let (mut tflops, mut maker) =
                ([0.0, 0.0, 0.0, bits16, 2.0 * bits16, 4.0 * bits16], None);
            for word in words {
                match word.split_once('=') {
                    Some((key, peak)) => {
                        tflops[WIDE_PEAKS.iter().position(|&it| it == key)?] = rate(peak)?
                    }
                    None => maker = Some(MAKERS.iter().find(|it| it.1 == word)?.0),
                }
            }
            let properties = DeviceProperties::default();
            Some(Self { name: None, tflops, gigabytes_per_second, maker, properties })
        };
        GPUS.iter().find(named).copied().or_else(described).ok_or_else(|| {
            let names = Self::names().collect::<Vec<_>>().join(", ");
            format!("expected one of {names}; or TFLOPS,GBPS, such as 989,3350 or 165,1008,nvidia,f32=82.6")
        })
    }
}

/// Writes the GPU as `--gpu` takes it.
impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.name {
            return f.write_str(name);
        }
        write!(f, "{},{}", self.tflops[Precision::Bits16 as usize], self.gigabytes_per_second)?;
        MAKERS
            .iter()
            .filter(|it| Some(it.0) == self.maker)
            .try_for_each(|it| write!(f, ",{}", it.1))?;
        let mut given = WIDE_PEAKS.iter().zip(self.tflops).filter(|&(_, peak)| peak > 0.0);
        given.try_for_each(|(key, peak)| write!(f, ",{key}={peak}"))
    }
}

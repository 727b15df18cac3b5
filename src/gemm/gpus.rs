//! The GPUs that gemmx knows, and how to tell which of them a profiler means.

use super::{DeviceProperties, Gpu, Maker};
use Maker::{Amd, Nvidia};

const fn gpu(
    name: &'static str,
    tflops: [f64; 6],
    gigabytes_per_second: f64,
    maker: Maker,
    [architecture, compute_units, gibibytes]: [u64; 3],
) -> Gpu {
    let properties = DeviceProperties { architecture, compute_units, gibibytes };
    Gpu { name: Some(name), tflops, gigabytes_per_second, maker: Some(maker), properties }
}

/// The peaks are the makers' published ones, for matrix units that sum in f32, and without sparsity.
/// A plain NVIDIA name is the SXM board, and `mi250x` is one of that module's two dies, which a job
/// sees as one GPU. gfx950 has no TF32, but hipBLASLt emulates it with three bf16 products.
/// A variant follows the name that it starts with.
#[rustfmt::skip]
pub(super) const GPUS: &[Gpu] = &[
    //                  f64    f32    TF32  16-bit   8-bit    4-bit    GB/s          arch. units  GiB
    gpu("v100",      [  7.8,  15.7,    0.0,  125.0,    0.0,     0.0],  900.0, Nvidia, [ 70,  80,  32]),
    gpu("v100-pcie", [  7.0,  14.0,    0.0,  112.0,    0.0,     0.0],  900.0, Nvidia, [ 70,  80,  32]),
    gpu("t4",        [  0.3,   8.1,    0.0,   65.0,  130.0,     0.0],  320.0, Nvidia, [ 75,  40,  16]),
    gpu("a10",       [  1.0,  31.2,   62.5,  125.0,  250.0,     0.0],  600.0, Nvidia, [ 86,  72,  24]),
    gpu("a40",       [  0.6,  37.4,   74.8,  149.7,  299.3,     0.0],  696.0, Nvidia, [ 86,  84,  48]),
    gpu("a100",      [ 19.5,  19.5,  156.0,  312.0,  624.0,     0.0], 2039.0, Nvidia, [ 80, 108,  80]),
    gpu("a100-pcie", [ 19.5,  19.5,  156.0,  312.0,  624.0,     0.0], 1935.0, Nvidia, [ 80, 108,  80]),
    gpu("a100-40gb", [ 19.5,  19.5,  156.0,  312.0,  624.0,     0.0], 1555.0, Nvidia, [ 80, 108,  40]),
    gpu("a800",      [ 19.5,  19.5,  156.0,  312.0,  624.0,     0.0], 2039.0, Nvidia, [ 80, 108,  80]),
    gpu("a800-40gb", [ 19.5,  19.5,  156.0,  312.0,  624.0,     0.0], 1555.0, Nvidia, [ 80, 108,  40]),
    gpu("l4",        [  0.5,  30.3,   60.0,  121.0,  242.0,     0.0],  300.0, Nvidia, [ 89,  58,  24]),
    gpu("l20",       [  0.9,  59.8,   59.8,  119.5,  239.0,     0.0],  864.0, Nvidia, [ 89,  92,  48]),
    gpu("l40s",      [  1.4,  91.6,  183.0,  362.0,  733.0,     0.0],  864.0, Nvidia, [ 89, 142,  48]),
    gpu("l40",       [  1.4,  90.5,   90.5,  181.0,  362.0,     0.0],  864.0, Nvidia, [ 89, 142,  48]),
    gpu("rtx-4090",  [  1.3,  82.6,   82.6,  165.2,  330.3,     0.0], 1008.0, Nvidia, [ 89, 128,  24]),
    gpu("rtx-5090",  [  1.6, 104.8,  104.8,  209.5,  419.0,  1676.0], 1792.0, Nvidia, [120, 170,  32]),
    gpu("h100",      [ 67.0,  67.0,  495.0,  989.0, 1979.0,     0.0], 3350.0, Nvidia, [ 90, 132,  80]),
    gpu("h100-pcie", [ 51.0,  51.0,  378.0,  756.0, 1513.0,     0.0], 2000.0, Nvidia, [ 90, 114,  80]),
    gpu("h100-nvl",  [ 60.0,  60.0,  418.0,  835.0, 1671.0,     0.0], 3900.0, Nvidia, [ 90, 132,  94]),
    gpu("h800",      [  1.0,  67.0,  495.0,  989.0, 1979.0,     0.0], 3350.0, Nvidia, [ 90, 132,  80]),
    gpu("h800-pcie", [  0.8,  51.0,  378.0,  756.0, 1513.0,     0.0], 2000.0, Nvidia, [ 90, 114,  80]),
    gpu("h20",       [  1.0,  44.0,   74.0,  148.0,  296.0,     0.0], 4000.0, Nvidia, [ 90,  78,  96]),
    gpu("h20-3e",    [  1.0,  44.0,   74.0,  148.0,  296.0,     0.0], 4800.0, Nvidia, [ 90,  78, 141]),
    gpu("h200",      [ 67.0,  67.0,  495.0,  989.0, 1979.0,     0.0], 4800.0, Nvidia, [ 90, 132, 141]),
    gpu("h200-nvl",  [ 60.0,  60.0,  418.0,  835.0, 1671.0,     0.0], 4800.0, Nvidia, [ 90, 132, 141]),
    gpu("gh200",     [ 67.0,  67.0,  495.0,  989.0, 1979.0,     0.0], 4000.0, Nvidia, [ 90, 132,  96]),
    gpu("gh200-144g",[ 67.0,  67.0,  495.0,  989.0, 1979.0,     0.0], 4800.0, Nvidia, [ 90, 132, 144]),
    gpu("b200",      [ 37.0,  75.0, 1100.0, 2250.0, 4500.0,  9000.0], 7700.0, Nvidia, [100, 148, 180]),
    gpu("gb200",     [ 40.0,  80.0, 1250.0, 2500.0, 5000.0, 10000.0], 8000.0, Nvidia, [100, 152, 186]),
    gpu("b300",      [  1.2,  75.0, 1100.0, 2250.0, 4500.0, 13500.0], 7700.0, Nvidia, [103, 148, 270]),
    gpu("gb300",     [  1.3,  80.0, 1250.0, 2500.0, 5000.0, 15000.0], 8000.0, Nvidia, [103, 152, 279]),
    gpu("mi210",     [ 45.3,  45.3,    0.0,  181.0,  181.0,     0.0], 1638.0, Amd,    [ 90, 104,  64]),
    gpu("mi250x",    [ 47.9,  47.9,    0.0,  191.5,  191.5,     0.0], 1638.0, Amd,    [ 90, 110,  64]),
    gpu("mi300a",    [122.6, 122.6,  490.3,  980.6, 1961.2,     0.0], 5300.0, Amd,    [ 94, 228, 128]),
    gpu("mi300x",    [163.4, 163.4,  653.7, 1307.4, 2614.9,     0.0], 5300.0, Amd,    [ 94, 304, 192]),
    gpu("mi325x",    [163.4, 163.4,  653.7, 1307.4, 2614.9,     0.0], 6000.0, Amd,    [ 94, 304, 256]),
    gpu("mi355x",    [ 78.6, 157.3,  838.9, 2516.6, 5033.2, 10066.3], 8000.0, Amd,    [ 95, 256, 288]),
    gpu("mi350x",    [ 72.1, 144.2,  769.9, 2309.6, 4614.0,  9200.0], 8000.0, Amd,    [ 95, 256, 288]),
];

/// The name that ROCm gives a GPU which is newer than itself.
const GENERIC_NAME: &str = "AMD Radeon Graphics";

impl Gpu {
    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        GPUS.iter().filter_map(|gpu| gpu.name)
    }

    /// The GPU that a profiler calls `device`, such as `NVIDIA H100 80GB HBM3`. A slice of a GPU is
    /// unknown, since it has only some of the peaks.
    pub fn of_device(device: &str) -> Option<Self> {
        let device = device.to_lowercase();
        let words: Vec<_> = device.split(|letter: char| !letter.is_ascii_alphanumeric()).collect();
        // AMD's modules may lack the last letter, as in `MI325 OAM`.
        let has =
            |word: &str| words.iter().any(|&it| it == word || Some(it) == word.strip_suffix('x'));
        let is_named = |gpu: &&Self| gpu.name.is_some_and(|name| name.split('-').all(has));
        // A virtual GPU's name ends in its gigabytes and its series, as in `H100-20C`.
        let is_virtual = |word: &str| {
            word.strip_suffix(['a', 'b', 'c', 'q']).is_some_and(|size| size.parse::<u8>().is_ok())
        };
        let is_slice =
            |&word: &&str| ["mig", "slice", "laptop"].contains(&word) || is_virtual(word);
        if words.iter().any(is_slice) { None } else { GPUS.iter().rfind(is_named).copied() }
    }
}

impl Maker {
    pub fn of_device(device: &str) -> Option<Self> {
        let named = [("NVIDIA", Nvidia), ("Tesla", Nvidia), ("AMD", Amd), ("Instinct", Amd)];
        let named = named.into_iter().find(|(word, _)| device.contains(word)).map(|it| it.1);
        named.or_else(|| Gpu::of_device(device)?.maker)
    }

    /// The GPU that the maker's efficiencies were fitted to.
    pub fn typical_gpu(self) -> Gpu {
        let name = if self == Amd { "mi300x" } else { "h100" };
        Gpu::of_device(name).expect("the table has both")
    }
}

impl DeviceProperties {
    /// Takes them as profilers give them: the two parts of the compute capability, and the memory in bytes.
    pub fn new([major, minor]: [u64; 2], compute_units: u64, memory_bytes: u64) -> Self {
        let architecture = major.saturating_mul(10).saturating_add(minor);
        Self { architecture, compute_units, gibibytes: memory_bytes >> 30 }
    }

    /// The name by which [`Gpu::of_device`] knows what this GPU really is, if the profiler calls it `name`.
    pub fn true_name(self, name: String) -> String {
        let fits = |gpu: &&Gpu| {
            let known = gpu.properties;
            (known.architecture, known.compute_units) == (self.architecture, self.compute_units)
                && known.gibibytes.abs_diff(self.gibibytes) <= known.gibibytes / 10
        };
        // A partition may keep the name of the whole. Whole GPUs of one name differ by a few units.
        let is_slice_of = |whole: Self| {
            [0, whole.architecture].contains(&self.architecture)
                && (1..whole.compute_units * 3 / 4).contains(&self.compute_units)
        };
        match Gpu::of_device(&name) {
            Some(gpu) if is_slice_of(gpu.properties) => {
                format!("a slice of {name} with {} compute units", self.compute_units)
            }
            None if ["", GENERIC_NAME].contains(&name.trim()) => {
                GPUS.iter().find(fits).map_or(name, Gpu::to_string)
            }
            _ => name,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_known_by_whole_words_and_its_variant() {
        let own_names = Gpu::names().map(|name| (name, Some(name)));
        for (device, name) in own_names.chain([
            ("NVIDIA H100 80GB HBM3", Some("h100")),
            ("NVIDIA H100 PCIe", Some("h100-pcie")),
            ("NVIDIA A100-PCIE-40GB", Some("a100-40gb")),
            ("NVIDIA A100 80GB PCIe", Some("a100-pcie")),
            ("NVIDIA H20-3e", Some("h20-3e")),
            ("NVIDIA GeForce RTX 4090", Some("rtx-4090")),
            ("NVIDIA GH200 480GB", Some("gh200")),
            ("Tesla V100-SXM2-32GB", Some("v100")),
            ("AMD Instinct MI300X VF", Some("mi300x")),
            ("AMD Instinct MI325 OAM", Some("mi325x")),
            ("AMD Instinct MI250", Some("mi250x")),
            ("NVIDIA RTX A1000", None),
            ("NVIDIA GeForce RTX 4090 Laptop GPU", None),
            ("NVIDIA H100 80GB HBM3 MIG 1g.10gb", None),
            ("NVIDIA H100-20C", None),
        ]) {
            assert_eq!(Gpu::of_device(device).and_then(|gpu| gpu.name), name, "{device}");
        }
    }

    #[test]
    fn its_properties_tell_a_gpu_with_no_name_and_a_partition() {
        for (device, [architecture, compute_units, gibibytes], name) in [
            ("", [94, 304, 191], Some("mi300x")),
            ("AMD Radeon Graphics", [94, 304, 255], Some("mi325x")),
            ("", [94, 80, 191], None),
            ("Abacus", [94, 304, 191], None),
            ("AMD Instinct MI300X", [94, 38, 24], None),
            ("AMD Instinct MI250X/MI250", [90, 104, 63], Some("mi250x")),
            ("AMD Instinct MI300X", [0, 0, 0], Some("mi300x")),
        ] {
            let true_name = DeviceProperties { architecture, compute_units, gibibytes }
                .true_name(device.into());
            assert_eq!(Gpu::of_device(&true_name).and_then(|gpu| gpu.name), name, "{true_name}");
        }
    }
}

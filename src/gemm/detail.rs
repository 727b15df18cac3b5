//! What only one source says of a call. No column shows it, but partial results keep it.

use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SourceDetail {
    #[default]
    None,
    /// The GPU on which a row of aiter's tuned table was measured.
    TunedOn(AmdChip),
    Key(TunableopKey),
}

/// An AMD GPU as aiter's tables name it. A table that lacks a field gives it as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AmdChip {
    /// The hexadecimal number after `gfx`.
    pub gfx: u16,
    pub compute_units: u16,
}

/// The parts of a TunableOp key that do not describe the problem. PyTorch looks a result up by the
/// whole key, so an export must write them back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TunableopKey {
    /// Whether an FP8 key is in the form that PyTorch 2.15 writes on CUDA, and not the `_rw_` one.
    pub is_cuda_form: bool,
    pub has_fast_accumulation: bool,
    /// Whether the operator is `GemmAndBias` although the key ends in `_bias_None`.
    pub lacks_bias: bool,
    /// The swizzles of the scales of A and B, each a digit.
    pub swizzles: [u8; 2],
}

impl SourceDetail {
    /// A number that no other detail has. Partial results store it, so it must never change.
    #[inline(always)]
    pub fn to_bits(self) -> u64 {
        let bytes = match self {
            Self::None => return 0,
            Self::TunedOn(AmdChip { gfx, compute_units }) => {
                return 1 | u64::from(gfx) << 8 | u64::from(compute_units) << 24;
            }
            Self::Key(key) => {
                let ([a, b], cuda) = (key.swizzles, key.is_cuda_form.into());
                [2, cuda, key.has_fast_accumulation.into(), key.lacks_bias.into(), a, b, 0, 0]
            }
        };
        u64::from_le_bytes(bytes)
    }

    pub fn from_bits(bits: u64) -> Self {
        match bits.to_le_bytes() {
            [1, ..] => Self::TunedOn(AmdChip {
                gfx: (bits >> 8) as u16,
                compute_units: (bits >> 24) as u16,
            }),
            [2, cuda, fast, lacks_bias, a @ 0..10, b @ 0..10, ..] => Self::Key(TunableopKey {
                is_cuda_form: cuda != 0,
                has_fast_accumulation: fast != 0,
                lacks_bias: lacks_bias != 0,
                swizzles: [a, b],
            }),
            _ => Self::None,
        }
    }

    pub fn chip(self) -> Option<AmdChip> {
        if let Self::TunedOn(chip) = self { Some(chip) } else { None }
    }

    pub fn key(self) -> TunableopKey {
        if let Self::Key(key) = self { key } else { TunableopKey::default() }
    }
}

/// The usual key is no detail, since a part of version 1 gives it as none.
impl From<TunableopKey> for SourceDetail {
    fn from(key: TunableopKey) -> Self {
        if key == TunableopKey::default() { Self::None } else { Self::Key(key) }
    }
}

impl fmt::Display for AmdChip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.gfx, self.compute_units) {
            (0, units) => write!(f, "a GPU with {units} CUs"),
            (gfx, 0) => write!(f, "gfx{gfx:x}"),
            (gfx, units) => write!(f, "gfx{gfx:x} with {units} CUs"),
        }
    }
}

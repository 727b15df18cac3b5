//! Buckets: sizes rounded up, so that a server's ever-changing problems fall into a few.

use std::num::NonZeroU64;
use std::str::FromStr;

use super::{AiterFamily, Dim, Gemm, Int, Transpose};

const SIZES: [(&str, Dim); 4] = [("M", Dim::M), ("N", Dim::N), ("K", Dim::K), ("B", Dim::Batch)];

/// One `SIZE=RULE`.
#[derive(Clone, Copy)]
pub struct Bucket {
    /// An index into [`SIZES`].
    size: usize,
    rule: Rounding,
}

#[derive(Clone, Copy)]
enum Rounding {
    PowerOfTwo,
    /// The padding that aiter tries when it has no tuned row for the exact number of tokens.
    Aiter,
    Multiple(NonZeroU64),
}

#[derive(Clone, Copy, Default)]
pub struct Buckets {
    /// The rule, if any, for each of [`SIZES`].
    rules: [Option<Rounding>; SIZES.len()],
    /// Whether the rows are for aiter's tuners.
    pub is_for_aiter: bool,
}

impl FromStr for Bucket {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (size, rule) = text.split_once('=').ok_or("expected SIZE=RULE, such as N=pow2")?;
        let size = SIZES.iter().position(|(name, _)| name.eq_ignore_ascii_case(size.trim()));
        let rule = match &rule.trim().to_ascii_lowercase()[..] {
            "pow2" => Some(Rounding::PowerOfTwo),
            "aiter" => Some(Rounding::Aiter),
            number => number
                .parse()
                .ok()
                .filter(|_| number.parse::<i64>().is_ok())
                .map(Rounding::Multiple),
        };
        Ok(Self {
            size: size.ok_or("the size must be M, N, K or B")?,
            rule: rule.ok_or("the rule must be pow2, aiter or a whole number above 0")?,
        })
    }
}

impl Rounding {
    /// `None` for a size that is not positive, or that would pass 63 bits.
    #[inline]
    fn up(self, size: Int) -> Option<Int> {
        let size = size.get().filter(|&size| size > 0)?.unsigned_abs();
        let rounded = match (self, size) {
            (Self::PowerOfTwo, _) => size.next_power_of_two(),
            (Self::Aiter, ..=256) => size.next_multiple_of(16),
            (Self::Aiter, ..=1024) => size.next_multiple_of(32),
            (Self::Aiter, ..=4096) => size.next_multiple_of(64),
            (Self::Aiter, _) => size.next_multiple_of(128),
            (Self::Multiple(step), _) => size.checked_next_multiple_of(step.get())?,
        };
        Int::new(rounded.try_into().ok()?)
    }
}

impl Buckets {
    /// Replaces any earlier rule for the same size.
    pub fn add(&mut self, Bucket { size, rule }: Bucket) {
        self.rules[size] = Some(rule);
    }

    pub fn is_empty(&self) -> bool {
        self.rules.iter().all(Option::is_none)
    }

    /// Rounds the sizes of `call`, and grows its leading dimensions and strides to hold them.
    #[inline]
    pub fn round(&self, call: &mut Gemm) {
        // aiter looks up only the exact sizes of a batch, so it would never find a rounded row.
        let has_aiters_rule =
            || self.rules.iter().any(|rule| matches!(rule, Some(Rounding::Aiter)));
        if (self.is_for_aiter || (has_aiters_rule() && call.is_from_aiter()))
            && AiterFamily::of(call).is_some_and(AiterFamily::is_batched)
        {
            return;
        }
        let as_ran = call.dims;
        for (rule, (_, dim)) in self.rules.into_iter().zip(SIZES) {
            if let Some(size) = rule.and_then(|rule| rule.up(as_ran[dim]))
                && (dim != Dim::Batch || is_batch(call))
            {
                call.dims[dim] = size;
            }
        }
        let [batch, new_batch] =
            [as_ran, call.dims].map(|dims| dims[Dim::Batch].get().unwrap_or(1));
        for (matrix, dims) in stored_dims(call).into_iter().enumerate() {
            let Some([rows, columns]) = dims else { continue };
            let (ld, stride) = (Dim::LDS[matrix], Dim::STRIDES[matrix]);
            let size = |int: Int| int.get().unwrap_or(0);
            let old = Matrices {
                rows: size(as_ran[rows]),
                columns: size(as_ran[columns]),
                batch,
                ld: as_ran[ld].get().unwrap_or(size(as_ran[rows])),
                stride: size(as_ran[stride]),
            };
            let new = old.grown_to(size(call.dims[rows]), size(call.dims[columns]), new_batch);
            for (dim, value) in [(ld, new.ld), (stride, new.stride)] {
                if as_ran[dim].get().is_some() {
                    call.dims[dim] = Int::from_bits(value as u64);
                }
            }
        }
    }
}

/// Many logs give a single product a batch count of 1, and rounding must not make it a batch.
fn is_batch(call: &Gemm) -> bool {
    Int::ONE.is_below(call.dims[Dim::Batch])
        || call.api.is_some_and(|api| api.built_in_text().contains("batched"))
}

/// The dims that hold the rows and columns of A, B, C and D. `None` if the transpose is unknown.
#[inline]
fn stored_dims(call: &Gemm) -> [Option<[Dim; 2]>; 4] {
    let of_input = |transpose: Option<Transpose>, [rows, columns]: [Dim; 2]| {
        Some(if transpose? == Transpose::N { [rows, columns] } else { [columns, rows] })
    };
    let output = Some([Dim::M, Dim::N]);
    [
        of_input(call.trans_a, [Dim::M, Dim::K]),
        of_input(call.trans_b, [Dim::K, Dim::N]),
        output,
        output,
    ]
}

/// One operand of every product of a batch, as it is stored.
#[derive(Clone, Copy)]
struct Matrices {
    rows: i64,
    columns: i64,
    batch: i64,
    ld: i64,
    stride: i64,
}

impl Matrices {
    #[inline]
    fn grown_to(self, rows: i64, columns: i64, batch: i64) -> Self {
        let mut grown = Self { rows, columns, batch, ..self };
        // A leading dimension that was too small stays so, and keeps its call doubtful.
        if self.ld < self.rows {
            return grown;
        }
        grown.ld = self.ld.max(rows);
        let was_dense = self.stride > 0 && self.stride >= self.ld.saturating_mul(self.columns);
        // The heads of attention lie side by side within each column.
        let is_interleaved = self.batch > 1
            && self.stride >= self.rows
            && self.stride.saturating_mul(self.batch) <= self.ld;
        if was_dense || (self.batch == 1 && batch > 1) {
            grown.stride = self.stride.max(grown.ld.saturating_mul(columns));
        } else if is_interleaved {
            grown.stride = self.stride.max(rows);
            grown.ld = grown.ld.max(grown.stride.saturating_mul(batch));
        }
        grown
    }
}

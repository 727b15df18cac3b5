//! Finds, for each row of numbers, the first earlier row that divides it in every column.
//!
//! The worst case is quadratic, so a whole block of earlier rows is compared at once: each value
//! has a bit mask of the block's rows that divide it, and a row's masks are intersected.

use std::array;

const MASK_WORDS: usize = 16;
const BLOCK_ROWS: usize = 64 * MASK_WORDS;

/// A bit for each row of a block.
type Mask = [u64; MASK_WORDS];
const NO_ROWS: Mask = [0; MASK_WORDS];

/// All rows must have the same length. 0 is a multiple of every number, and divides only itself.
pub fn first_divisors(rows: &[&[u32]]) -> Vec<Option<usize>> {
    let width = rows.first().map_or(0, |row| row.len());
    let mut columns: Vec<_> =
        (0..width).map(|at| ValueColumn::new(rows.iter().map(|row| row[at]))).collect();
    columns.retain(|column| column.multiples.len() > 1);
    let mut firsts = vec![None; rows.len()];
    for start in (0..rows.len()).step_by(BLOCK_ROWS) {
        columns.iter_mut().for_each(|column| column.load_block(start));
        for (row, first) in firsts.iter_mut().enumerate().skip(start) {
            if first.is_none() {
                // A row divides itself, so in its own block a match at `row` means "none earlier".
                *first = first_in_block(&columns, row).map(|at| start + at).filter(|&at| at < row);
            }
        }
    }
    firsts
}

fn first_in_block(columns: &[ValueColumn], row: usize) -> Option<usize> {
    let mut candidates = [u64::MAX; MASK_WORDS];
    // Testing for an empty mask costs as much as an intersection, so test only every 8 columns.
    for group in columns.chunks(8) {
        for column in group {
            let dividing = &column.masks[column.ranks[row] as usize];
            candidates = array::from_fn(|word| candidates[word] & dividing[word]);
        }
        if candidates.iter().fold(0, |any, word| any | word) == 0 {
            return None;
        }
    }
    let word = candidates.iter().position(|&word| word != 0)?;
    Some(64 * word + candidates[word].trailing_zeros() as usize)
}

/// One column. Each distinct value is identified by its rank in sorted order.
struct ValueColumn {
    /// The rank of each row's value.
    ranks: Vec<u32>,
    /// For each value, the ranks of its multiples.
    multiples: Vec<Vec<u32>>,
    /// For each value, the rows of the current block that divide it.
    masks: Vec<Mask>,
}

impl ValueColumn {
    fn new(cells: impl Iterator<Item = u32> + Clone) -> Self {
        let mut values: Vec<_> = cells.clone().collect();
        values.sort_unstable();
        values.dedup();
        let mut multiples = vec![Vec::new(); values.len()];
        for (rank, &value) in (0..).zip(&values) {
            divisors_among(&values, value).into_iter().for_each(|at| multiples[at].push(rank));
        }
        let ranks = cells.map(|cell| values.partition_point(|&value| value < cell) as u32);
        Self { ranks: ranks.collect(), multiples, masks: vec![NO_ROWS; values.len()] }
    }

    fn load_block(&mut self, start: usize) {
        let mut block: Vec<_> = self.ranks[start..].iter().zip(0..BLOCK_ROWS).collect();
        block.sort_unstable();
        self.masks.fill(NO_ROWS);
        for equal in block.chunk_by(|a, b| a.0 == b.0) {
            let mut rows = NO_ROWS;
            equal.iter().for_each(|(_, row)| rows[row / 64] |= 1 << (row % 64));
            for &multiple in &self.multiples[*equal[0].0 as usize] {
                let mask = &mut self.masks[multiple as usize];
                *mask = array::from_fn(|word| mask[word] | rows[word]);
            }
        }
    }
}

/// The indices of `number`'s divisors in sorted `values`, by a scan or by trial division.
fn divisors_among(values: &[u32], number: u32) -> Vec<usize> {
    let root = number.isqrt();
    if number == 0 || values.len() <= root as usize {
        return (0..values.len()).filter(|&at| number.is_multiple_of(values[at])).collect();
    }
    let small = (1..=root).filter(|&divisor| number.is_multiple_of(divisor));
    let all = small.flat_map(|divisor| [divisor, number / divisor]);
    all.filter_map(|divisor| values.binary_search(&divisor).ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_agree_with_comparing_every_pair() {
        let mut random = fastrand::Rng::with_seed(1);
        let long = 2 * BLOCK_ROWS + 70;
        for (count, width, values) in
            [(0, 1, 0..2), (3, 0, 0..2), (9, 2, 0..9), (long, 1, 0..9000), (long, 12, 0..4)]
        {
            let mut row = |_| (0..width).map(|_| random.u32(values.clone())).collect();
            let rows: Vec<Vec<_>> = (0..count).map(&mut row).collect();
            let rows: Vec<_> = rows.iter().map(Vec::as_slice).collect();
            let first = |later: usize| {
                let divides = |(&a, &b): (&u32, &u32)| b.is_multiple_of(a);
                rows[..later].iter().position(|row| row.iter().zip(rows[later]).all(divides))
            };
            assert_eq!(first_divisors(&rows), (0..count).map(first).collect::<Vec<_>>());
        }
    }
}

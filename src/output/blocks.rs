//! Turns a long table into text on all threads, a block of rows each, and hands it on in order.

use std::{io, thread};

use crate::tally::{Table, TallyRow};

const BLOCK_ROWS: usize = 8192;

/// `new_writer` makes what appends one row's text.
pub fn write_rows<W: FnMut(TallyRow<'_>, &mut Vec<u8>)>(
    table: &Table,
    new_writer: impl Fn() -> W + Sync,
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let render = &|start: usize| {
        let (mut write, mut text) = (new_writer(), Vec::new());
        (start..table.len()).take(BLOCK_ROWS).for_each(|row| write(table.row(row), &mut text));
        text
    };
    let starts: Vec<_> = (0..table.len()).step_by(BLOCK_ROWS).collect();
    starts.chunks(table.threads()).try_for_each(|round| {
        thread::scope(|scope| {
            // The first block is this thread's, as is any for which no thread can be had.
            let spawn = |&start: &usize| {
                let helper = (start != round[0])
                    .then(|| thread::Builder::new().spawn_scoped(scope, move || render(start)));
                (start, helper.and_then(Result::ok))
            };
            round.iter().map(spawn).collect::<Vec<_>>().into_iter().try_for_each(
                |(start, helper)| {
                    take(
                        &helper
                            .and_then(|helper| helper.join().ok())
                            .unwrap_or_else(|| render(start)),
                    )
                },
            )
        })
    })
}

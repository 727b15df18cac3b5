//! Turns a wide table, with a column per metric and tag, into a long one with a row per tag.

mod columns;
mod names;
#[cfg(test)]
mod tests;

use std::io::Read;

use columns::{ColumnMap, TAG_COLUMN};

use super::csv_reader::{CsvHeader, CsvReader};
use super::error::{InputError, abridged_list, quoted};
use crate::text::write_csv_row;

/// The stages that the FGD simulator measures.
pub const DEFAULT_TAGS: [&str; 5] = [
    "init_schedule",
    "post_eviction",
    "post_deschedule",
    "schedule_inflation",
    "deschedule_inflation",
];
const GPUS_COLUMN: &[u8] = b"total_gpus";
const MAX_NAMED_WORKLOADS: usize = 20;

#[derive(Default)]
pub struct TidyOptions {
    pub tags: Vec<String>,
    pub snake_case: bool,
    /// The name of the column of policies.
    pub policy: Option<String>,
    /// The name of the column of workloads.
    pub workload: Option<String>,
}

pub struct Tidy<R> {
    reader: CsvReader<R>,
    header: CsvHeader,
    map: ColumnMap,
    policy: Option<usize>,
    /// The workload column, if a `total_gpus` column is to be derived from it.
    workload: Option<usize>,
    pub unknown: UnknownWorkloads,
}

#[derive(Default)]
pub struct UnknownWorkloads {
    /// The number of input rows with an unknown workload.
    pub rows: u64,
    /// The first few distinct names, quoted.
    pub names: Vec<String>,
}

impl<R: Read> Tidy<R> {
    pub fn open(source: R, options: &TidyOptions) -> Result<Self, InputError> {
        let reader = CsvReader::open(source)?;
        // Names in flags are converted too, so the user may give either spelling.
        let convert = |name: &[u8]| match options.snake_case {
            true => names::snake_case(name.trim_ascii()),
            false => name.trim_ascii().into(),
        };
        let header = reader.header.renamed(convert)?;
        let tags: Vec<_> = options.tags.iter().map(|tag| convert(tag.as_bytes())).collect();
        let map = ColumnMap::new(&header, &tags)?;
        let list = |names: &[Vec<u8>]| abridged_list(names.iter().map(|name| quoted(name)));
        let find = |name: &String| {
            header.find(&convert(name.as_bytes())).ok_or_else(|| {
                let (name, known) = (quoted(name.as_bytes()), list(&header.names));
                header.error(format!("there is no column {name}; the header has {known}"))
            })
        };
        let policy = options.policy.as_ref().map(find).transpose()?;
        let workload = options.workload.as_ref().map(find).transpose()?;
        if map.stages.is_empty() && !options.snake_case && policy.or(workload).is_none() {
            return Err(header.error(format!(
                "no column's name ends in _ and a tag. The header has {}, and the tags are {}; \
                 --tags gives others, and --snake-case converts names",
                list(&header.names),
                list(&tags)
            )));
        }
        let has_gpus = header.names.iter().chain(&map.metrics).any(|name| name == GPUS_COLUMN);
        let workload = workload.filter(|_| !has_gpus);
        Ok(Self { reader, header, map, policy, workload, unknown: UnknownWorkloads::default() })
    }

    pub fn write_header(&self, text: &mut Vec<u8>) {
        let tag = self.map.stages.first().map(|_| TAG_COLUMN);
        let kept = self.map.kept.iter().map(|&column| &self.header.names[column][..]);
        let gpus = self.workload.map(|_| GPUS_COLUMN);
        let metrics = self.map.metrics.iter().map(Vec::as_slice);
        write_csv_row(tag.into_iter().chain(kept).chain(gpus).chain(metrics), text);
    }

    /// Appends the output rows for the next input row. Returns `false` at the end of the input.
    pub fn write_next(&mut self, text: &mut Vec<u8>) -> Result<bool, InputError> {
        let Some((row, _)) = self.reader.next_row()? else { return Ok(false) };
        let policy = self.policy.and_then(|column| names::short_policy(row.value(column)));
        let cell = |column: usize| match &policy {
            Some(policy) if self.policy == Some(column) => &policy[..],
            _ => row.cell(column),
        };
        let gpus = self.workload.map(|column| self.unknown.gpus_or_note(row.value(column)));
        let kept = || self.map.kept.iter().map(|&column| cell(column)).chain(gpus);
        for stage in &self.map.stages {
            let metrics = stage.columns.iter().map(|column| column.map_or(&[][..], cell));
            write_csv_row([&stage.tag[..]].into_iter().chain(kept()).chain(metrics), text);
        }
        if self.map.stages.is_empty() {
            write_csv_row(kept(), text);
        }
        Ok(true)
    }

    /// Whether reading the next row may block.
    pub fn is_drained(&self) -> bool {
        self.reader.is_drained()
    }
}

impl UnknownWorkloads {
    fn gpus_or_note(&mut self, workload: &[u8]) -> &'static [u8] {
        if let Some(gpus) = names::total_gpus(workload) {
            return gpus.as_bytes();
        }
        self.rows += 1;
        if self.names.len() < MAX_NAMED_WORKLOADS && !self.names.contains(&quoted(workload)) {
            self.names.push(quoted(workload));
        }
        b""
    }
}

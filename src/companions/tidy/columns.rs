//! Maps the columns of the wide table to those of the long table.

use indexmap::IndexSet;

use crate::companions::csv_reader::CsvHeader;
use crate::companions::error::{InputError, quoted};

pub const TAG_COLUMN: &[u8] = b"tag";

pub struct ColumnMap {
    /// The columns without a tag, which are repeated in every output row.
    pub kept: Vec<usize>,
    pub metrics: Vec<Vec<u8>>,
    /// The tags that have a column.
    pub stages: Vec<Stage>,
}

pub struct Stage {
    pub tag: Vec<u8>,
    /// The column of each metric, where this tag has one.
    pub columns: Vec<Option<usize>>,
}

impl ColumnMap {
    pub fn new(header: &CsvHeader, tags: &[Vec<u8>]) -> Result<Self, InputError> {
        let splits: Vec<_> = header.names.iter().map(|name| split(name, tags)).collect();
        let kept: Vec<_> = (0..splits.len()).filter(|&column| splits[column].is_none()).collect();
        let mut tagged: Vec<_> =
            (0..).zip(splits).filter_map(|(column, split)| Some((split?, column))).collect();
        tagged.sort_by_key(|&((tag, _), column)| (tag, column));

        let (mut metrics, mut stages) = (IndexSet::new(), Vec::new());
        for of_one_tag in tagged.chunk_by(|((a, _), _), ((b, _), _)| a == b) {
            let mut columns = Vec::new();
            for &((_, metric), column) in of_one_tag {
                let error = |reason| {
                    header.error(format!("column {} {reason}", quoted(&header.names[column])))
                };
                if metric.is_empty() {
                    return Err(error("names no metric"));
                } else if metric == TAG_COLUMN {
                    return Err(error("would be a second \"tag\""));
                }
                let (index, _) = metrics.insert_full(metric);
                columns.resize(metrics.len(), None);
                columns[index] = Some(column);
            }
            let ((tag, _), _) = of_one_tag[0];
            stages.push(Stage { tag: tags[tag].clone(), columns });
        }
        stages.iter_mut().for_each(|stage| stage.columns.resize(metrics.len(), None));

        for name in kept.iter().map(|&column| &header.names[column][..]) {
            let rival = match name {
                TAG_COLUMN if !stages.is_empty() => "the column of tags",
                _ if metrics.contains(name) => "the metric of that name",
                _ => continue,
            };
            let name = quoted(name);
            return Err(header.error(format!("column {name} clashes with {rival}; rename it")));
        }
        Ok(Self { kept, metrics: metrics.into_iter().map(Vec::from).collect(), stages })
    }
}

/// The index of the longest tag that ends `name`, and the metric before it.
fn split<'a>(name: &'a [u8], tags: &[Vec<u8>]) -> Option<(usize, &'a [u8])> {
    let metric = |tag: &[u8]| name.strip_suffix(tag)?.strip_suffix(b"_");
    let splits = tags.iter().enumerate().filter_map(|(index, tag)| Some((index, metric(tag)?)));
    splits.min_by_key(|(_, metric)| metric.len())
}

//! Reads files and pipes as chunks of text. It knows nothing of GEMMs.

mod archive;
mod bus_error;
mod chunk;
mod decode;
mod inputs;
mod mapped;
mod origin;
mod raw;
mod shard;
mod stream;
mod tar;
#[cfg(test)]
mod tests;
mod walk;
mod window;

pub use archive::ArchiveDamage;
pub use chunk::{Buffer, Chunk, Chunking, FindCut};
pub use inputs::{Input, InputChunk, Inputs, MemberFilter, SkippedMember, is_compressed, open};
pub use origin::Origin;
pub use raw::{ByteSource, BytesRead};
pub use shard::{Shard, SplitRules, fingerprint};
pub use tar::is_tar;
pub use walk::{FileId, ListedFile, expand, stream_metadata};

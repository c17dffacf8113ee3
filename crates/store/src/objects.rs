//! Bytes: mekiki's own objects, in a folder or in S3, and the originals that it only references.

mod folder;
mod local_file;
mod s3;
mod s3_errors;
mod s3_signing;

use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt, TryStreamExt};
use jiff::Timestamp;
use mekiki_domain::upload::Place;
use sha2::{Digest, Sha256};
use tokio::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
use tokio_util::io::ReaderStream;

pub use self::folder::Folder;
pub use self::local_file::{describe_local_file, modification_time, presences};
pub use self::s3::{PresignedPut, S3, S3Config};
use crate::layout;
use crate::meter::{OBJECTS, count_error, timed};

const READ_CHUNK: usize = 256 << 10;

pub type ByteStream = BoxStream<'static, io::Result<Bytes>>;
type Result<T> = std::result::Result<T, ObjectError>;

#[derive(Clone)]
pub enum Objects {
    Folder(Arc<Folder>),
    S3(Arc<S3>),
}

/// No message names a file or a key, since they reach logs and Temporal.
#[derive(Debug, thiserror::Error)]
pub enum ObjectError {
    #[error("the file or object is not there")]
    Missing,
    #[error("the file or object has changed since it was added")]
    Changed,
    #[error("mekiki is not allowed to read the file or object")]
    Denied,
    #[error("the object is archived; restore it in S3")]
    Archived,
    #[error("S3 refuses to serve the object: {0}")]
    Refused(String),
    #[error("the file's folder is not there; if it is on a drive or share, mount it")]
    Unmounted,
    #[error("the file cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("the disk is nearly full")]
    Full,
    #[error("this needs S3, and the object store is a folder")]
    NotS3,
    /// The bytes to be stored stopped coming.
    #[error("{0}")]
    Body(io::Error),
    #[error("object store: {0}")]
    Unavailable(String),
}

impl ObjectError {
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Unmounted | Self::Unreadable(_) | Self::Full | Self::Unavailable(_))
    }
}

impl From<io::Error> for ObjectError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::Full,
            _ => Self::Unavailable(error.to_string()),
        }
    }
}

impl Objects {
    pub fn s3(&self) -> Result<&S3> {
        match self {
            Self::S3(s3) => Ok(s3),
            Self::Folder(_) => Err(ObjectError::NotS3),
        }
    }

    /// Reads a key that is not there: unlike a look at its size, that tells a missing bucket from a missing object.
    pub async fn ping(&self) -> Result<()> {
        match self.get("ping").await {
            Err(ObjectError::Missing) => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    /// Whether there is room to take on another medium.
    pub fn check_room(&self) -> Result<()> {
        match self {
            Self::Folder(folder) => folder.check_room(),
            Self::S3(_) => Ok(()),
        }
    }

    /// Durable on return, and never seen in part.
    pub async fn put(&self, key: &str, bytes: Bytes) -> Result<()> {
        metered(async {
            match self {
                Self::Folder(folder) => folder.put(key, bytes).await,
                Self::S3(s3) => s3.put(key, bytes).await,
            }
        })
        .await
    }

    /// As `put`, in bounded memory. Returns the size and the SHA-256.
    pub async fn put_stream(
        &self,
        key: &str,
        body: impl Stream<Item = io::Result<Bytes>> + Send,
    ) -> Result<(u64, String)> {
        let (mut size, mut digest) = (0, Sha256::new());
        let body = body.map_err(ObjectError::Body).inspect_ok(|chunk| {
            size += chunk.len() as u64;
            digest.update(chunk);
        });
        // Not timed, since the sender sets the pace.
        let stored = match self {
            Self::Folder(folder) => folder.put_stream(key, body.boxed()).await,
            Self::S3(s3) => s3.put_stream(key, body.boxed()).await,
        };
        stored.inspect_err(count_outage)?;
        Ok((size, hex::encode(digest.finalize())))
    }

    /// From the file's current position. Returns the number of bytes.
    pub async fn put_file(&self, key: &str, file: std::fs::File) -> Result<u64> {
        let bytes = tokio_util::io::ReaderStream::with_capacity(tokio::fs::File::from_std(file), READ_CHUNK);
        Ok(self.put_stream(key, bytes).await?.0)
    }

    pub async fn get(&self, key: &str) -> Result<Bytes> {
        metered(async {
            match self {
                Self::Folder(folder) => folder.get(key).await,
                Self::S3(s3) => s3.get(key).await,
            }
        })
        .await
    }

    pub async fn size(&self, key: &str) -> Result<u64> {
        metered(async {
            match self {
                Self::Folder(folder) => Ok(folder.open(key).await?.metadata()?.len()),
                Self::S3(s3) => s3.size(key).await,
            }
        })
        .await
    }

    /// A range that lies within the bytes at `place`, or all of them.
    pub async fn read(&self, place: &Place, range: Option<Range<u64>>) -> Result<ByteStream> {
        let Some(file) = self.on_disk(place).await? else {
            return metered(self.s3()?.read(place, range)).await;
        };
        let Range { start, end } = range.unwrap_or(0..u64::MAX);
        let mut file = tokio::fs::File::from_std(file);
        file.seek(io::SeekFrom::Start(start)).await?;
        Ok(ReaderStream::with_capacity(file.take(end - start), READ_CHUNK).boxed())
    }

    /// The bytes at `place` as a file. Those in S3 go to a nameless temporary one, which cannot
    /// outlive the process.
    pub async fn open(&self, place: &Place) -> Result<std::fs::File> {
        if let Some(file) = self.on_disk(place).await? {
            return Ok(file);
        }
        let mut body = metered(self.s3()?.read(place, None)).await?;
        let mut file = tokio::fs::File::from_std(tempfile::tempfile()?);
        while let Some(chunk) = body.try_next().await? {
            file.write_all(&chunk).await?;
        }
        file.flush().await?;
        file.rewind().await?;
        Ok(file.into_std().await)
    }

    /// Succeeds where there is nothing to delete.
    pub async fn delete(&self, key: &str) -> Result<()> {
        metered(async {
            match self {
                Self::Folder(folder) => folder.delete(key).await,
                Self::S3(s3) => s3.delete(key).await,
            }
        })
        .await
    }

    /// `prefix` ends in a slash.
    pub async fn delete_prefix(&self, prefix: &str) -> Result<()> {
        match self {
            Self::Folder(folder) => folder.delete_prefix(prefix).await,
            Self::S3(s3) => s3.delete_prefix(prefix).await,
        }
    }

    pub async fn keys_older_than(&self, prefix: &str, cutoff: Timestamp) -> Result<Vec<String>> {
        match self {
            Self::Folder(folder) => folder.keys_older_than(prefix, cutoff).await,
            Self::S3(s3) => s3.keys_older_than(prefix, cutoff).await,
        }
    }

    /// Frees what unfinished writes from before `cutoff` hold.
    pub async fn abandon_writes(&self, cutoff: Timestamp) -> Result<()> {
        match self {
            Self::Folder(folder) => folder.abandon_writes(cutoff).await,
            Self::S3(s3) => {
                s3.abandon_writes(layout::ALBUMS, cutoff).await?;
                s3.abandon_writes(layout::PRESIGNED, cutoff).await
            }
        }
    }

    async fn on_disk(&self, place: &Place) -> Result<Option<std::fs::File>> {
        match (self, place) {
            (Self::Folder(folder), Place::Store { key }) => folder.open(key).await.map(Some),
            (_, Place::File { path, .. }) => {
                let (path, place) = (path.clone(), place.clone());
                blocking(move || local_file::open_unchanged(&path, &place)).await.map(Some)
            }
            _ => Ok(None),
        }
    }
}

async fn metered<T>(call: impl Future<Output = Result<T>>) -> Result<T> {
    timed(OBJECTS, call).await.inspect_err(count_outage)
}

fn count_outage(error: &ObjectError) {
    if matches!(error, ObjectError::Unavailable(_) | ObjectError::Full) {
        count_error(OBJECTS);
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::from)?
}

//! The only function that writes files. It is in this crate because the trust store is its lowest-level caller.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Linux's limit for one path lookup.
const MAX_SYMLINK_DEPTH: usize = 40;

/// Sets the contents of the file at `path` to `bytes`, or fails and leaves the previous contents.
///
/// Permissions, the owner, symbolic links and hard links are preserved. Devices, pipes and paths that name an open
/// file descriptor, such as `/dev/stdout`, are written as streams.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    #[cfg(unix)]
    handle_file_size_signal();
    let is_stream = fs::metadata(path).is_ok_and(|metadata| !metadata.is_file());
    let Some(target) = (if is_stream { None } else { resolve_symlinks(path)? }) else {
        return OpenOptions::new().append(true).open(path)?.write_all(bytes);
    };
    // A rename would replace even a read-only file, so it is opened for writing first.
    let existing = match OpenOptions::new().write(true).open(&target) {
        Ok(file) => Some((file.metadata()?, file)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let staged = stage_contents(&target, bytes, existing.as_ref().map(|(metadata, _)| metadata))?;
    if let Some((metadata, file)) = existing.filter(|(metadata, _)| has_hard_links(metadata)) {
        return overwrite_in_place(file, metadata.len(), bytes, staged);
    }
    staged.persist(&target).map(drop).map_err(|failure| failure.error)
}

/// The file that `path` refers to, which need not exist. `None` if `path` refers to a file descriptor.
fn resolve_symlinks(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_SYMLINK_DEPTH {
        let directory = path.parent().unwrap_or(&path).canonicalize()?;
        if directory.starts_with("/proc") || directory == Path::new("/dev/fd") {
            return Ok(None);
        }
        if !path.is_symlink() {
            return Ok(Some(path));
        }
        path = directory.join(path.read_link()?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Writes `bytes` to a temporary file beside `target`, with the owner and permissions in `metadata`.
fn stage_contents(target: &Path, bytes: &[u8], metadata: Option<&Metadata>) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    // The umask applies, as for any new file.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if metadata.is_some() { 0o600 } else { 0o666 }));
    let staged = builder.prefix(".mlir-lens-").tempfile_in(target.parent().unwrap_or(target))?;
    let mut file = staged.as_file();
    file.write_all(bytes)?;
    if let Some(metadata) = metadata {
        #[cfg(unix)]
        copy_owner(file, metadata);
        file.set_permissions(metadata.permissions())?;
    }
    file.sync_all()?;
    Ok(staged)
}

/// A rename would detach one name of a file from its other hard links. `staged` is kept if the overwrite fails.
fn overwrite_in_place(mut file: File, old_length: u64, bytes: &[u8], staged: NamedTempFile) -> io::Result<()> {
    let (head, tail) = bytes.split_at(bytes.len().min(old_length as usize));
    // The file grows first, so that a full disk is detected before any old byte changes.
    file.seek(SeekFrom::Start(old_length))?;
    file.write_all(tail).inspect_err(|_| _ = file.set_len(old_length))?;
    let mut overwrite = || {
        file.rewind()?;
        file.write_all(head)?;
        file.set_len(bytes.len() as u64)?;
        file.sync_all()
    };
    overwrite().or_else(|error| {
        let (_, backup) = staged.keep()?;
        Err(io::Error::new(error.kind(), format!("{error}; the new contents are in {}", backup.display())))
    })
}

#[cfg(unix)]
fn has_hard_links(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) > 1
}

/// Stable Rust exposes the link count only on Unix.
#[cfg(not(unix))]
fn has_hard_links(_: &Metadata) -> bool {
    false
}

/// Best effort: an unprivileged user may change only the group.
#[cfg(unix)]
fn copy_owner(file: &File, metadata: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    _ = fchown(file, None, Some(metadata.gid()));
    _ = fchown(file, Some(metadata.uid()), None);
}

/// With a handler for `SIGXFSZ`, a write past `ulimit -f` returns an error and the temporary file is removed.
#[cfg(unix)]
fn handle_file_size_signal() {
    // Signal handlers belong to the process, so this is registered once for all callers.
    static REGISTER: std::sync::Once = std::sync::Once::new();
    REGISTER.call_once(|| _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default()));
}

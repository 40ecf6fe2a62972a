//! Conversion between file paths and `file:` URIs.
//!
//! The conversions of the protocol's library drop the host of a URI, replace bytes that are not UTF-8, and mangle
//! Windows' UNC and `\\?\` paths. These take the path style as a parameter, so that both styles are tested anywhere.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use tower_lsp_server::ls_types::Uri;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

#[derive(Clone, Copy, PartialEq, Eq)]
enum PathStyle {
    Posix,
    Windows,
}

const NATIVE_STYLE: PathStyle = if cfg!(windows) { PathStyle::Windows } else { PathStyle::Posix };

/// `path` with every byte escaped that could mean something else in a URI.
pub fn escape(path: &(impl AsRef<[u8]> + ?Sized)) -> String {
    percent_encode(path.as_ref(), ESCAPED).to_string()
}

/// The path that `uri` names on this machine, if it names one. Its query and fragment are ignored.
pub fn get_file_path(uri: &Uri) -> Option<PathBuf> {
    let bytes = decode_path(uri, NATIVE_STYLE)?;
    cfg_select! {
        unix => Some(<std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into()),
        _ => String::from_utf8(bytes).ok().map(PathBuf::from),
    }
}

/// A relative `path` is resolved against the working directory.
pub fn make_file_uri(path: impl AsRef<Path>) -> Option<Uri> {
    encode_path(std::path::absolute(path).ok()?.as_os_str().as_encoded_bytes(), NATIVE_STYLE)
}

fn decode_path(uri: &Uri, style: PathStyle) -> Option<Vec<u8>> {
    let encoded = uri.path().as_str();
    let has_escaped_separator = encoded.contains("%2F") || encoded.contains("%2f");
    if !uri.scheme().as_str().eq_ignore_ascii_case("file") || !encoded.starts_with('/') || has_escaped_separator {
        return None;
    }
    let host = percent_decode_str(uri.authority().map_or("", |it| it.as_str())).decode_utf8().ok()?;
    let is_local = host.is_empty() || host.eq_ignore_ascii_case("localhost");
    let path = Vec::from_iter(percent_decode_str(encoded));
    if style == PathStyle::Posix {
        return is_local.then_some(path);
    }
    let path = String::from_utf8(path).ok()?.replace('/', "\\");
    let path = match capitalize_drive(&path[1..]) {
        Some(on_drive) if is_local => on_drive,
        // `file:////server/share` is another spelling of `file://server/share`.
        _ if host.is_empty() => Some(path).filter(|path| path.starts_with(r"\\"))?,
        _ => format!(r"\\{}{path}", host.to_ascii_lowercase()),
    };
    Some(path.into_bytes())
}

fn encode_path(path: &[u8], style: PathStyle) -> Option<Uri> {
    if style == PathStyle::Posix {
        return format!("file://{}", escape(path)).parse().ok();
    }
    let path = str::from_utf8(path).ok()?.replace('\\', "/");
    let without_verbatim_prefix = path.strip_prefix("//?/").or_else(|| path.strip_prefix("//./"));
    let uri = match capitalize_drive(without_verbatim_prefix.unwrap_or(&path)) {
        Some(on_drive) => format!("file:///{}", escape(&on_drive)),
        None => {
            let on_server = without_verbatim_prefix.map_or(path.strip_prefix("//"), |it| it.strip_prefix("UNC/"))?;
            format!("file://{}", escape(on_server))
        }
    };
    uri.parse().ok()
}

/// `path` with its drive letter in upper case, if it starts with one.
fn capitalize_drive(path: &str) -> Option<String> {
    let [letter @ (b'a'..=b'z' | b'A'..=b'Z'), b':', ..] = path.as_bytes() else { return None };
    Some(format!("{}{}", char::from(letter.to_ascii_uppercase()), &path[1..]))
}

#[cfg(test)]
mod tests {
    use super::PathStyle::{Posix, Windows};
    use super::*;

    #[test]
    fn uris_decode_to_native_paths() {
        for (uri, style, expected) in [
            ("file:///c%3A/a%20b/x.mlir", Windows, Some(&br"C:\a b\x.mlir"[..])),
            ("file://localhost/C:/x.mlir", Windows, Some(br"C:\x.mlir")),
            ("file://Server/share/x.mlir", Windows, Some(br"\\server\share\x.mlir")),
            ("file:////server/share/x.mlir", Windows, Some(br"\\server\share\x.mlir")),
            ("file://wsl%24/Debian/x.mlir", Windows, Some(br"\\wsl$\Debian\x.mlir")),
            ("file://localhost/c%24/x.mlir", Windows, Some(br"\\localhost\c$\x.mlir")),
            ("file:///x.mlir", Windows, None),
            ("file:///%E8.mlir?version=1", Posix, Some(b"/\xe8.mlir")),
            ("FILE://localhost/x.mlir", Posix, Some(b"/x.mlir")),
            ("file:/x.mlir", Posix, Some(b"/x.mlir")),
            ("file://server/x.mlir", Posix, None),
            ("file:///a%2Fb.mlir", Posix, None),
            ("git:/x.mlir", Posix, None),
        ] {
            assert_eq!(decode_path(&uri.parse().unwrap(), style).as_deref(), expected, "{uri}");
        }
    }

    #[test]
    fn native_paths_encode_to_valid_uris() {
        for (path, style, expected) in [
            (&br"c:\a b\x.td"[..], Windows, Some("file:///C%3A/a%20b/x.td")),
            (br"\\?\C:\x.td", Windows, Some("file:///C%3A/x.td")),
            (br"\\server\share\x.td", Windows, Some("file://server/share/x.td")),
            (br"\\?\UNC\server\share\x.td", Windows, Some("file://server/share/x.td")),
            (br"\\wsl$\Debian\x.td", Windows, Some("file://wsl%24/Debian/x.td")),
            (br"\\?\Volume{1}\x.td", Windows, None),
            (b"/\xe8 #1\\.td", Posix, Some("file:///%E8%20%231%5C.td")),
        ] {
            let uri = encode_path(path, style);
            assert_eq!(uri.as_ref().map(|uri| uri.as_str()), expected, "{}", path.escape_ascii());
        }
    }
}

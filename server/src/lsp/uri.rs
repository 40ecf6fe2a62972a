//! URIs as clients write them: escaped in different ways, or not at all.

use std::collections::HashMap;
use std::mem;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::Value;
use tower_lsp_server::ls_types::Uri;

use crate::uri_path;

/// Names a document, however its URI is escaped.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    location: Location,
    query: Option<String>,
    fragment: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Location {
    File(PathBuf),
    Other { scheme: String, authority: String, path: String },
}

impl Key {
    pub fn new(uri: &Uri) -> Self {
        let make_other = || Location::Other {
            scheme: uri.scheme().as_str().to_ascii_lowercase(),
            authority: normalize_escapes(uri.authority().map_or("", |it| it.as_str())),
            path: normalize_escapes(uri.path().as_str()),
        };
        Self {
            location: uri_path::get_file_path(uri).map_or_else(make_other, Location::File),
            query: uri.query().map(|it| normalize_escapes(it.as_str())),
            fragment: uri.fragment().map(|it| normalize_escapes(it.as_str())),
        }
    }

    pub fn from_path(path: PathBuf) -> Self {
        Self { location: Location::File(path), query: None, fragment: None }
    }

    /// `None` unless the document is a file on this machine.
    pub fn get_path(&self) -> Option<&Path> {
        if let Location::File(path) = &self.location { Some(path) } else { None }
    }
}

/// One spelling for all escapings of `component`. An escaped `/` stays distinct from a separator.
fn normalize_escapes(component: &str) -> String {
    let normalize = |segment| uri_path::escape(&Vec::from_iter(percent_decode_str(segment))).replace('/', "%2F");
    Vec::from_iter(component.split('/').map(normalize)).join("/")
}

/// The client's spelling of each open document's URI that the protocol's types refuse, such as one with a raw `[`.
#[derive(Default)]
pub struct Spellings(HashMap<String, Spelling>);

struct Spelling {
    original: String,
    is_open: bool,
}

impl Spellings {
    /// Makes the URIs in a message from the client valid.
    pub fn repair(&mut self, message: &mut Value) {
        let [opens, closes] = ["textDocument/didOpen", "textDocument/didClose"].map(|it| message["method"] == it);
        let Some(params) = message.get_mut("params") else { return };
        for_each_uri(params, &mut |uri| {
            if uri.parse::<Uri>().is_ok() {
                self.0.remove(uri);
                return;
            }
            let original = mem::replace(uri, escaped(uri));
            if opens {
                self.0.insert(uri.clone(), Spelling { original, is_open: true });
            } else if let Some(spelling) = self.0.get_mut(uri) {
                spelling.is_open &= !closes;
            }
        });
    }

    /// For when the last message about a closed document has been sent. It may have been opened again since.
    pub fn forget_if_closed(&mut self, uri: &Uri) {
        if self.0.get(uri.as_str()).is_some_and(|spelling| !spelling.is_open) {
            self.0.remove(uri.as_str());
        }
    }

    /// Gives the URIs in a message to the client their first spelling.
    pub fn restore(&self, message: &mut Value) {
        for_each_uri(message, &mut |uri| {
            if let Some(spelling) = self.0.get(uri) {
                uri.clone_from(&spelling.original);
            }
        });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn escaped(uri: &str) -> String {
    let has_scheme = |(scheme, _): &(&str, &str)| format!("{scheme}:").parse::<Uri>().is_ok();
    let (scheme, rest) = uri.split_once(':').filter(has_scheme).unwrap_or(("untitled", uri));
    format!("{scheme}:{}", normalize_escapes(rest))
}

fn for_each_uri(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_uri(item, visit)),
        Value::Object(fields) => {
            for (key, field) in fields {
                match (key.as_str(), field) {
                    ("uri" | "rootUri", Value::String(uri)) => visit(uri),
                    ("changes", Value::Object(edits_by_uri)) => {
                        for (mut uri, edits) in mem::take(edits_by_uri) {
                            visit(&mut uri);
                            edits_by_uri.insert(uri, edits);
                        }
                    }
                    (_, field) => for_each_uri(field, visit),
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_spelling_lasts_from_the_opening_to_the_last_message() {
        let (raw, ours) = ("file:///[a].mlir", "file:///%5Ba%5D.mlir");
        let after = |methods: &[&str]| {
            let mut spellings = Spellings::default();
            for method in methods {
                spellings.repair(&mut json!({ "method": format!("textDocument/{method}"), "params": { "uri": raw } }));
            }
            let mut last = json!({ "uri": ours });
            spellings.restore(&mut last);
            spellings.forget_if_closed(&ours.parse().unwrap());
            (last["uri"] == raw, spellings.is_empty())
        };
        assert_eq!(after(&["didOpen", "hover", "didClose"]), (true, true));
        assert_eq!(after(&["didOpen", "didClose", "didOpen"]), (true, false));
        assert_eq!(after(&["hover"]), (false, true));
    }
}

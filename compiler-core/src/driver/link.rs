//! Links to the page: a document and how to show it, in the fragment of a URL. The page and
//! `toyc share` both use this codec. `docs/links.md` gives the format.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Language;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Link {
    pub language: Language,
    pub text: String,
    /// Where the cursor is.
    pub line: u32,
    pub view: String,
    /// The state of each view, by its name. Only the page knows what is in it.
    #[cfg_attr(test, ts(type = "unknown"))]
    pub views: Box<RawValue>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("a link holds at most {} MiB of source, options and input", MAX_LINK_BYTES >> 20)]
    TooLarge,
    #[error("the link is damaged; it may have been cut short when it was copied")]
    Damaged,
    #[error("the link was made by a newer version of toyc")]
    TooNew,
}

/// The limit on a link's JSON, before compression.
pub const MAX_LINK_BYTES: usize = 1 << 20;

const VERSION: u32 = 1;
const BEST_COMPRESSION: u8 = 9;

impl Link {
    /// What follows the `#`.
    pub fn to_fragment(&self) -> Result<String, LinkError> {
        let json = serde_json::to_string(self).expect("a link has only strings for keys");
        if json.len() > MAX_LINK_BYTES {
            return Err(LinkError::TooLarge);
        }
        let compressed = compress_to_vec_zlib(json.as_bytes(), BEST_COMPRESSION);
        Ok(format!("v{VERSION}.{}", URL_SAFE_NO_PAD.encode(compressed)))
    }

    pub fn from_fragment(fragment: &str) -> Result<Link, LinkError> {
        let (version, payload) = fragment.split_once('.').ok_or(LinkError::Damaged)?;
        match version.strip_prefix('v').and_then(|number| number.parse::<u32>().ok()) {
            Some(VERSION) => {}
            Some(version) if version > VERSION => return Err(LinkError::TooNew),
            _ => return Err(LinkError::Damaged),
        }
        let compressed = URL_SAFE_NO_PAD.decode(payload).or(Err(LinkError::Damaged))?;
        let json =
            decompress_to_vec_zlib_with_limit(&compressed, MAX_LINK_BYTES).map_err(|error| {
                match error.status {
                    TINFLStatus::HasMoreOutput => LinkError::TooLarge,
                    _ => LinkError::Damaged,
                }
            })?;
        let json = str::from_utf8(&json).or(Err(LinkError::Damaged))?;
        serde_json::from_str(json).or(Err(LinkError::Damaged))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link(text: &str) -> Link {
        let views = RawValue::from_string(r#"{"run":{"step":7}}"#.to_owned()).unwrap();
        Link { language: Language::C, text: text.to_owned(), line: 2, view: "run".into(), views }
    }

    fn error_of(fragment: &str) -> Option<LinkError> {
        Link::from_fragment(fragment).err()
    }

    #[test]
    fn a_link_comes_back_whole() {
        let text = "// 🎉 한국어 বাংলা </script> \0\nint x;";
        let opened = Link::from_fragment(&link(text).to_fragment().unwrap()).unwrap();
        assert_eq!((opened.text.as_str(), opened.line), (text, 2));
        assert_eq!(opened.views.get(), r#"{"run":{"step":7}}"#);
    }

    #[test]
    fn no_cut_or_changed_link_opens_as_another_program() {
        let text = "int twice(int x) { return 2 * x; }";
        let fragment = link(text).to_fragment().unwrap();
        for at in 0..fragment.len() {
            assert_eq!(error_of(&fragment[..at]), Some(LinkError::Damaged), "cut at {at}");
            let mut changed = fragment.clone();
            changed.replace_range(at..=at, "A");
            if let Ok(opened) = Link::from_fragment(&changed) {
                assert_eq!(opened.text, text);
            }
        }
        assert_eq!(error_of(&fragment.replacen("v1", "v2", 1)), Some(LinkError::TooNew));
    }

    #[test]
    fn the_limit_holds_both_ways() {
        let room = MAX_LINK_BYTES - serde_json::to_string(&link("")).unwrap().len();
        assert_eq!(error_of(&link(&" ".repeat(room)).to_fragment().unwrap()), None);
        assert_eq!(link(&" ".repeat(room + 1)).to_fragment(), Err(LinkError::TooLarge));
        let bomb = compress_to_vec_zlib(&vec![b' '; 8 * MAX_LINK_BYTES], 1);
        let fragment = format!("v1.{}", URL_SAFE_NO_PAD.encode(bomb));
        assert_eq!(error_of(&fragment), Some(LinkError::TooLarge));
    }
}

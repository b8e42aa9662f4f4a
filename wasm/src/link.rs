//! Links, and files that are opened.

use toyc::driver::{Language, Link};
use wasm_bindgen::prelude::*;

use crate::{Result, from_value, to_value};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
import type { Language } from "../../www/src/core/types/Language";
import type { Link } from "../../www/src/core/types/Link";
"#;

#[wasm_bindgen(js_name = encodeLink, unchecked_return_type = "{ Ok: string } | { Err: string }")]
pub fn encode_link(
    #[wasm_bindgen(unchecked_param_type = "Link")] link: JsValue,
) -> Result<JsValue> {
    to_value(&from_value::<Link>(link)?.to_fragment().map_err(|error| error.to_string()))
}

#[wasm_bindgen(js_name = decodeLink, unchecked_return_type = "{ Ok: Link } | { Err: string }")]
pub fn decode_link(fragment: &str) -> Result<JsValue> {
    to_value(&Link::from_fragment(fragment).map_err(|error| error.to_string()))
}

#[wasm_bindgen(js_name = languageOfExtension, unchecked_return_type = "Language | null")]
pub fn language_of_extension(extension: &str) -> Result<JsValue> {
    to_value(&Language::from_extension(extension))
}

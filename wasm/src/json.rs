//! Values cross to JavaScript as JSON, which the browser parses much faster than it takes calls
//! that build an object field by field.

use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::Result;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = JSON)]
    fn parse(text: &str) -> JsValue;

    #[wasm_bindgen(js_namespace = JSON)]
    fn stringify(value: JsValue) -> Option<String>;
}

pub fn to_value(value: &impl Serialize) -> Result<JsValue> {
    Ok(parse(&serde_json::to_string(value)?))
}

pub fn from_value<T: DeserializeOwned>(value: JsValue) -> Result<T> {
    Ok(serde_json::from_str(stringify(value).as_deref().unwrap_or("null"))?)
}

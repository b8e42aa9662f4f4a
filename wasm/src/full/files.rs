//! The document in other forms.

use toyc::driver::{self, Document};
use wasm_bindgen::prelude::*;

use crate::{Result, from_value, to_value};

#[wasm_bindgen(js_name = objectFile)]
pub fn object_file(
    #[wasm_bindgen(unchecked_param_type = "Source")] source: JsValue,
    #[wasm_bindgen(unchecked_param_type = "Column")] column: JsValue,
) -> Result<Option<Vec<u8>>> {
    Ok(from_value::<Document>(source)?.object_file(&from_value(column)?))
}

#[wasm_bindgen(js_name = assemblyFile)]
pub fn assembly_file(
    #[wasm_bindgen(unchecked_param_type = "Source")] source: JsValue,
    #[wasm_bindgen(unchecked_param_type = "Column")] column: JsValue,
) -> Result<Option<String>> {
    Ok(from_value::<Document>(source)?.assembly_file(&from_value(column)?))
}

#[wasm_bindgen(js_name = editableAssembly)]
pub fn editable_assembly(
    #[wasm_bindgen(unchecked_param_type = "Source")] source: JsValue,
    #[wasm_bindgen(unchecked_param_type = "Column")] column: JsValue,
) -> Result<Option<String>> {
    Ok(from_value::<Document>(source)?.editable_assembly(&from_value(column)?))
}

#[wasm_bindgen(js_name = otherLanguage, unchecked_return_type = "Language | null")]
pub fn other_language(
    #[wasm_bindgen(unchecked_param_type = "Source")] source: JsValue,
) -> Result<JsValue> {
    to_value(&from_value::<Document>(source)?.other_language())
}

#[wasm_bindgen(js_name = toyRuntime)]
pub fn toy_runtime() -> String {
    driver::TOY_RUNTIME.to_owned()
}

//! A column's flags.

use toyc::driver::Column;
use wasm_bindgen::prelude::*;

use crate::{Result, from_value, to_value};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"import type { FlagSheet } from "../../www/src/core/types/FlagSheet";"#;

#[wasm_bindgen(js_name = flagSheet, unchecked_return_type = "FlagSheet")]
pub fn flag_sheet(
    #[wasm_bindgen(unchecked_param_type = "Column")] column: JsValue,
) -> Result<JsValue> {
    to_value(&from_value::<Column>(column)?.flag_sheet())
}

/// One that shows x86-64 and nothing besides, compiled with such flags as `-O2 -fno-licm`.
#[wasm_bindgen(js_name = plainColumn, unchecked_return_type = "Column")]
pub fn plain_column(flags: &str) -> Result<JsValue> {
    to_value(&Column::default().with_flags(flags))
}

#[wasm_bindgen(js_name = withFlags, unchecked_return_type = "Column")]
pub fn with_flags(
    #[wasm_bindgen(unchecked_param_type = "Column")] column: JsValue,
    flags: &str,
) -> Result<JsValue> {
    to_value(&from_value::<Column>(column)?.with_flags(flags))
}

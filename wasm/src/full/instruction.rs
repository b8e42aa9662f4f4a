//! What a row of a listing means.

use wasm_bindgen::prelude::*;

use crate::{Result, Session, from_value, to_value};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"import type { Explanation } from "../../www/src/core/types/Explanation";"#;

#[wasm_bindgen]
impl Session {
    #[wasm_bindgen(js_name = explainRow, unchecked_return_type = "Explanation | null")]
    pub fn explain_row(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Source")] source: JsValue,
        #[wasm_bindgen(unchecked_param_type = "Column")] column: JsValue,
        row: usize,
    ) -> Result<JsValue> {
        to_value(&self.0.explain_row(&from_value(source)?, &from_value(column)?, row))
    }
}

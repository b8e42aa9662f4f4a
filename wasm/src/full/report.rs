//! The autopsy, to read and as a file.

use toyc::driver::Document;
use wasm_bindgen::prelude::*;

use crate::{Result, from_value, to_value};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
import type { ReportFormat } from "../../www/src/core/types/ReportFormat";
import type { ReportPage } from "../../www/src/core/types/ReportPage";
import type { ReportRequest } from "../../www/src/core/types/ReportRequest";
"#;

#[wasm_bindgen(js_name = reportPage, unchecked_return_type = "ReportPage")]
pub fn report_page(
    #[wasm_bindgen(unchecked_param_type = "Source")] source: JsValue,
    #[wasm_bindgen(unchecked_param_type = "ReportRequest")] request: JsValue,
    input: &str,
) -> Result<JsValue> {
    to_value(&from_value::<Document>(source)?.report_page(&from_value(request)?, input))
}

#[wasm_bindgen(js_name = reportText)]
pub fn report_text(
    #[wasm_bindgen(unchecked_param_type = "Source")] source: JsValue,
    #[wasm_bindgen(unchecked_param_type = "ReportRequest")] request: JsValue,
    input: &str,
    #[wasm_bindgen(unchecked_param_type = "ReportFormat")] format: JsValue,
) -> Result<Option<String>> {
    let document: Document = from_value(source)?;
    Ok(document.report_text(&from_value(request)?, input, from_value(format)?))
}

//! Whole runs, for the npm package.

use toyc::driver::Document;
use wasm_bindgen::prelude::*;

use crate::{Result, from_value, to_value};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
import type { Job } from "../../www/src/core/types/Job";
import type { JobResult } from "../../www/src/core/types/JobResult";
"#;

/// Compiles a program and runs it in the emulator. Throws the compiler's messages if it has errors.
#[wasm_bindgen(unchecked_return_type = "JobResult")]
pub fn run(
    #[wasm_bindgen(unchecked_param_type = "Source")] source: JsValue,
    #[wasm_bindgen(unchecked_param_type = "Job")] job: JsValue,
) -> Result<JsValue> {
    let result = from_value::<Document>(source)?.run(&from_value(job)?);
    to_value(&result.map_err(|messages| JsError::new(&messages))?)
}

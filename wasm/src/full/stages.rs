//! The views of passes and of allocation.

use toyc::driver;
use wasm_bindgen::prelude::*;

use crate::{Result, from_value, to_value};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
import type { AllocationQuestion } from "../../www/src/core/types/AllocationQuestion";
import type { AllocationView } from "../../www/src/core/types/AllocationView";
import type { PassesQuestion } from "../../www/src/core/types/PassesQuestion";
import type { PassesView } from "../../www/src/core/types/PassesView";
"#;

#[wasm_bindgen]
#[derive(Default)]
pub struct Stages(driver::Stages);

#[wasm_bindgen]
impl Stages {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Stages {
        Stages::default()
    }

    #[wasm_bindgen(unchecked_return_type = "PassesView | null")]
    pub fn passes(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Source")] source: JsValue,
        #[wasm_bindgen(unchecked_param_type = "Column")] column: JsValue,
        #[wasm_bindgen(unchecked_param_type = "PassesQuestion")] question: JsValue,
    ) -> Result<JsValue> {
        to_value(&self.0.passes(from_value(source)?, &from_value(column)?, &from_value(question)?))
    }

    #[wasm_bindgen(unchecked_return_type = "AllocationView | null")]
    pub fn allocation(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Source")] source: JsValue,
        #[wasm_bindgen(unchecked_param_type = "Column")] column: JsValue,
        #[wasm_bindgen(unchecked_param_type = "AllocationQuestion")] question: JsValue,
    ) -> Result<JsValue> {
        let question = from_value(question)?;
        to_value(&self.0.allocation(from_value(source)?, &from_value(column)?, &question))
    }
}

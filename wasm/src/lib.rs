//! The page's bindings. They only carry values across; `toyc::driver` does the work.
//!
//! They are built twice. The basic module is the page's first download: it compiles to x86-64, gives
//! the reasons and reads links. The full one, with the feature `full`, does everything.

mod column;
#[cfg(feature = "full")]
mod full;
mod json;
mod link;

use json::{from_value, to_value};
use toyc::driver::{self, Column, Document};
use wasm_bindgen::prelude::*;

type Result<T> = std::result::Result<T, JsError>;

/// The types that the unit tests generate from the Rust ones.
#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
import type { Catalog } from "../../www/src/core/types/Catalog";
import type { Column } from "../../www/src/core/types/Column";
import type { Level } from "../../www/src/core/types/Level";
import type { LineReport } from "../../www/src/core/types/LineReport";
import type { Listing } from "../../www/src/core/types/Listing";
import type { Source } from "../../www/src/core/types/Source";
import type { Switches } from "../../www/src/core/types/Switches";
"#;

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
}

#[wasm_bindgen(unchecked_return_type = "Catalog")]
pub fn catalog() -> Result<JsValue> {
    to_value(&driver::CATALOG)
}

#[wasm_bindgen]
pub struct Session(driver::Session);

impl Default for Session {
    fn default() -> Session {
        Session(match cfg!(feature = "full") {
            true => driver::Session::default(),
            false => driver::Session::for_generated_x86(),
        })
    }
}

#[wasm_bindgen]
impl Session {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Session {
        Session::default()
    }

    /// A `Comparison` as JSON, which reaches the page much sooner than as many objects would.
    pub fn compare(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Source")] source: JsValue,
        #[wasm_bindgen(unchecked_param_type = "Column[]")] columns: JsValue,
        with_listings: bool,
    ) -> Result<String> {
        let (document, columns): (Document, Vec<Column>) =
            (from_value(source)?, from_value(columns)?);
        let answer = if with_listings { driver::Session::compare } else { driver::Session::check };
        Ok(serde_json::to_string(&answer(&mut self.0, &document, &columns))?)
    }

    #[wasm_bindgen(js_name = reportRow, unchecked_return_type = "LineReport | null")]
    pub fn report_row(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Source")] source: JsValue,
        #[wasm_bindgen(unchecked_param_type = "Column")] column: JsValue,
        row: usize,
    ) -> Result<JsValue> {
        to_value(&self.0.report_row(&from_value(source)?, &from_value(column)?, row))
    }

    #[wasm_bindgen(js_name = reportLine, unchecked_return_type = "LineReport[]")]
    pub fn report_line(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Source")] source: JsValue,
        #[wasm_bindgen(unchecked_param_type = "Column[]")] columns: JsValue,
        line: u32,
    ) -> Result<JsValue> {
        let columns: Vec<Column> = from_value(columns)?;
        to_value(&self.0.report_line(&from_value(source)?, &columns, line))
    }
}

//! A run.

use toyc::driver::{self, Document};
use wasm_bindgen::prelude::*;

use crate::{Result, from_value, to_value};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
import type { Breakpoints } from "../../www/src/core/types/Breakpoints";
import type { Command } from "../../www/src/core/types/Command";
import type { Focus } from "../../www/src/core/types/Focus";
import type { Moment } from "../../www/src/core/types/Moment";
import type { Opening } from "../../www/src/core/types/Opening";
import type { RunListing } from "../../www/src/core/types/RunListing";
import type { RunRequest } from "../../www/src/core/types/RunRequest";
"#;

/// Until a run has been opened, its methods do nothing.
#[wasm_bindgen]
#[derive(Default)]
pub struct Debugger(Option<driver::Debugger>);

#[wasm_bindgen]
impl Debugger {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Debugger {
        Debugger::default()
    }

    #[wasm_bindgen(unchecked_return_type = "Opening")]
    pub fn open(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Source")] source: JsValue,
        #[wasm_bindgen(unchecked_param_type = "RunRequest")] request: JsValue,
    ) -> Result<JsValue> {
        // The last run's history goes first, so that there is never memory for two.
        self.0 = None;
        let opening;
        (opening, self.0) = from_value::<Document>(source)?.debug(&from_value(request)?);
        to_value(&opening)
    }

    #[wasm_bindgen(unchecked_return_type = "RunListing | null")]
    pub fn listing(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Switches")] switches: JsValue,
    ) -> Result<JsValue> {
        let switches = from_value(switches)?;
        to_value(&self.0.as_mut().map(|run| run.listing(switches)))
    }

    #[wasm_bindgen(js_name = setBreakpoints)]
    pub fn set_breakpoints(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Breakpoints")] breakpoints: JsValue,
    ) -> Result<()> {
        if let Some(run) = &mut self.0 {
            run.set_breakpoints(from_value(breakpoints)?);
        }
        Ok(())
    }

    pub fn begin(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Command")] command: JsValue,
    ) -> Result<()> {
        if let Some(run) = &mut self.0 {
            run.begin(from_value(command)?);
        }
        Ok(())
    }

    pub fn advance(&mut self, budget: u32) -> bool {
        self.0.as_mut().is_some_and(|run| run.advance(budget.into()))
    }

    pub fn progress(&self) -> Option<f64> {
        self.0.as_ref()?.progress()
    }

    /// In bytes.
    #[wasm_bindgen(js_name = historySize)]
    pub fn history_size(&mut self) -> usize {
        self.0.as_mut().map_or(0, driver::Debugger::history_size)
    }

    /// Gives what is wrong with it, if anything is.
    #[wasm_bindgen(js_name = giveInput)]
    pub fn give_input(&mut self, hex: Option<String>) -> Option<String> {
        self.0.as_mut()?.give_input(hex.as_deref()).err()
    }

    #[wasm_bindgen(unchecked_return_type = "Moment | null")]
    pub fn moment(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Focus")] focus: JsValue,
        is_passing: bool,
    ) -> Result<JsValue> {
        let focus = from_value(focus)?;
        to_value(&self.0.as_mut().map(|run| run.moment(&focus, is_passing)))
    }
}

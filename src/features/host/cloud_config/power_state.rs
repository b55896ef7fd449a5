//! With `power_state`, the stages start at the next boot. cloud-init skips one that it cannot read,
//! and that boot would then never come.

use serde_json::Value as Json;

use crate::base::yaml::{Map, Report};

pub(super) fn check(settings: &Map, report: &mut Report) {
    let Some(state) = settings.get("power_state").filter(|state| !state.is_null()) else {
        return;
    };
    let mut require = |key: &str, is_valid: fn(&Json) -> bool, hint: &str| {
        let is_right = state.get(key).map_or(key != "mode", is_valid);
        if !is_right {
            let message = format!("cloud-init cannot read the `{key}` of this `power_state`");
            report.error(format!("power_state.{key}"), message, hint);
        }
    };
    require("mode", is_mode, "write `mode: reboot`");
    require("delay", is_delay, "write `now`, or a number of minutes");
    require("timeout", is_timeout, "write a number of seconds");
    require("condition", is_condition, "write true, false or a command");

    let stays_off = state["mode"] == "poweroff" || state["mode"] == "halt";
    if stays_off && state["condition"] != false {
        report.warn(
            "power_state.mode",
            "the machine turns off after its first boot, and joins the cluster only when it is turned on again",
            "remove `power_state`, or write `mode: reboot`",
        );
    }
}

fn is_mode(mode: &Json) -> bool {
    matches!(mode.as_str(), Some("reboot" | "poweroff" | "halt"))
}

fn is_delay(delay: &Json) -> bool {
    let is_minutes = |text: &str| text.parse::<u32>().is_ok();
    delay == "now" || delay.is_u64() || delay.as_str().is_some_and(is_minutes)
}

fn is_timeout(timeout: &Json) -> bool {
    let is_seconds = |text: &str| text.parse::<f64>().is_ok();
    timeout.is_number() || timeout.as_str().is_some_and(is_seconds)
}

fn is_condition(condition: &Json) -> bool {
    match condition {
        Json::Array(words) => !words.is_empty() && words.iter().all(Json::is_string),
        other => other.is_boolean() || other.is_string(),
    }
}

//! Keeps a panic in the back end or an oracle from ending a campaign.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `work`, and gives a panic's message as an error. Whatever `work` changed must be discarded then.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        format!("panic: {}", text.and_then(|text| text.lines().next()).unwrap_or("no message"))
    })
}

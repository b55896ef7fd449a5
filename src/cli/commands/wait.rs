use std::time::Duration;

use anyhow::Result;

use crate::base::values::Endpoint;
use crate::cli::source::Source;
use crate::tools::watch;

/// Follow the cluster until the platform is ready
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cozybake wait --timeout 45m && cozybake kubeconfig -o kubeconfig"
)]
pub struct Args {
    /// When to give up and say what is stuck: 90s, 45m or 1h30m
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = duration)]
    timeout: Duration,
    /// The address to connect to [default: every one in the cluster file]
    #[arg(long, value_name = "HOST[:PORT]", value_parser = watch::parse_server)]
    server: Option<Endpoint>,
    /// Print a line of JSON for each change
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    watch::follow(
        &source.project()?.cluster,
        args.server.as_ref(),
        args.timeout,
        args.json,
    )
}

/// A number alone counts seconds.
fn duration(text: &str) -> Result<Duration, &'static str> {
    if let Ok(seconds) = text.parse::<u32>() {
        return Ok(Duration::from_secs(seconds.into()));
    }
    // `5ms` is a slip for `5m`, and `5M` would be months.
    let is_plain = text
        .chars()
        .all(|c| c.is_ascii_digit() || "hms".contains(c))
        && !text.contains("ms");
    match humantime::parse_duration(text) {
        Ok(time) if is_plain && time.as_secs() <= u32::MAX.into() => Ok(time),
        _ => Err("write it like 90s, 45m or 1h30m"),
    }
}

#[test]
fn times_have_units() {
    let seconds = [
        "90",
        "90s",
        "45m",
        "1h30m",
        "0",
        "",
        "1h30",
        "5ms",
        "-1",
        "1.5h",
        "99999999999h",
    ]
    .map(|text| duration(text).ok().map(|time| time.as_secs()));
    assert_eq!(
        seconds,
        [
            Some(90),
            Some(90),
            Some(2700),
            Some(5400),
            Some(0),
            None,
            None,
            None,
            None,
            None,
            None
        ]
    );
}

//! `operator` and `crd`: the Kubernetes controller, and the definition of its resource.

use super::output;
use crate::{
    operator::{self, Settings},
    server::shutdown_signal,
    telemetry::{self, Logs},
};

pub async fn run(settings: Settings) -> anyhow::Result<()> {
    let _telemetry = telemetry::init(Logs::Json, false)?;
    operator::run(settings, shutdown_signal()).await
}

pub fn print_crd() -> anyhow::Result<()> {
    output::print(operator::crd()?)
}

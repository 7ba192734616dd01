use futures::{FutureExt, poll};

use super::*;

const SECOND: Duration = Duration::from_secs(1);
const ANY: u32 = u32::MAX;

fn rate(calls: u32, per: Duration) -> Allowance {
    Allowance { calls, per, concurrent: ANY }
}

#[test]
fn a_burst_passes_and_the_time_to_retry_is_exact() {
    let (rates, caller, start) = (CallRates::default(), "a".into(), Instant::now());
    let limit = rate(3, SECOND * 60);
    (0..3).for_each(|_| rates.count(&caller, limit, start).unwrap());
    assert_eq!(rates.count(&caller, limit, start), Err(Busy::CallerRate(SECOND * 20)));
    assert_eq!(rates.count(&caller, limit, start + SECOND * 19), Err(Busy::CallerRate(SECOND)));
    assert_eq!(rates.count(&caller, limit, start + SECOND * 20), Ok(()));
}

#[test]
fn the_defaults_pass_a_hundred_thousand_calls_a_second() {
    let (rates, gate, caller, start) = (CallRates::default(), Gate::default(), "a".into(), Instant::now());
    let limits = crate::manifest::Limits::default();
    let (own, shared) = (limits.of_caller(), limits.of_target(None));
    let enter = |now| gate.enter(&caller, own.concurrent, shared, now).now_or_never().unwrap().ok().unwrap();
    let _slow: Vec<_> = (0..2000).map(|_| enter(start)).collect();
    for call in 0..300_000 {
        let now = start + Duration::from_micros(10) * call;
        rates.count(&caller, own, now).unwrap();
        enter(now);
    }
}

#[tokio::test]
async fn a_busy_caller_leaves_a_quiet_one_its_share_of_the_rate() {
    let (gate, busy, quiet, start) = (Gate::default(), "busy".into(), "quiet".into(), Instant::now());
    let limit = rate(10, SECOND);
    let (mut of_busy, mut of_quiet) = (0, 0);
    for millisecond in 0..60_000 {
        let now = start + Duration::from_millis(millisecond);
        // One who is still waiting has been given a turn.
        let is_given = |caller| !matches!(gate.enter(caller, ANY, limit, now).now_or_never(), Some(Err(_)));
        of_busy += u32::from(is_given(&busy));
        of_quiet += u32::from(millisecond % 250 == 7 && is_given(&quiet));
    }
    assert_eq!(of_quiet, 240);
    assert!((600..=612).contains(&(of_busy + of_quiet)), "{of_busy}");
}

#[tokio::test]
async fn a_freed_place_goes_to_the_caller_who_had_none() {
    let (gate, busy, quiet, now) = (Gate::default(), "busy".into(), "quiet".into(), Instant::now());
    let limit = Allowance { concurrent: 2, ..rate(1000, SECOND) };
    let enter = |caller| gate.enter(caller, ANY, limit, now);
    let (first, _second) = (enter(&busy).await.ok().unwrap(), enter(&busy).await.ok().unwrap());
    assert_eq!(enter(&busy).await.err(), Some(Busy::TargetConcurrency));

    let mut waiting = Box::pin(enter(&quiet));
    assert!(poll!(&mut waiting).is_pending());
    drop(first);
    assert_eq!(enter(&busy).await.err(), Some(Busy::TargetConcurrency));
    drop(waiting.await.ok().unwrap());
    assert!(enter(&busy).await.is_ok());
}

//! Moves a request from its lane to the shared runtime, wherever in its course it asks to.

use std::{cell::Cell, future::poll_fn, panic, task::Poll};

use futures::future::BoxFuture;
use tokio::runtime::Handle;
use tokio_util::task::AbortOnDropHandle;

/// The work on a smaller request or reply takes a few milliseconds at most.
const LARGE: usize = 128 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Elsewhere,
    OnLane,
    Leaving,
}

thread_local! {
    /// That of the request which this thread is polling.
    static PLACE: Cell<Place> = const { Cell::new(Place::Elsewhere) };
}

/// Runs `request` here until it calls [`leave_lane`], and from then on in `shared`. Dropping this drops it, wherever
/// it is.
pub async fn free_to_leave<T: Send + 'static>(mut request: BoxFuture<'static, T>, shared: &Handle) -> T {
    let on_lane = poll_fn(|task| {
        PLACE.set(Place::OnLane);
        let polled = request.as_mut().poll(task);
        match PLACE.replace(Place::Elsewhere) {
            Place::Leaving if polled.is_pending() => Poll::Ready(None),
            _ => polled.map(Some),
        }
    });
    if let Some(answer) = on_lane.await {
        return answer;
    }
    match AbortOnDropHandle::new(shared.spawn(request)).await.map_err(|cause| cause.try_into_panic()) {
        Ok(answer) => answer,
        Err(Ok(cause)) => panic::resume_unwind(cause),
        // The shared runtime has stopped, so the process is ending.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// What follows runs in the shared runtime. Off a lane, this does nothing.
pub async fn leave_lane() {
    poll_fn(|task| {
        if PLACE.get() == Place::Elsewhere {
            return Poll::Ready(());
        }
        PLACE.set(Place::Leaving);
        // A set of futures polls only those that have been woken.
        task.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// Before work on so many bytes.
pub async fn leave_lane_if_large(bytes: usize) {
    if bytes > LARGE {
        leave_lane().await;
    }
}

#[cfg(test)]
mod tests {
    use futures::{FutureExt, StreamExt, stream::FuturesUnordered};
    use tokio::{runtime::Runtime, sync::oneshot};

    use super::*;

    fn lane() -> Runtime {
        tokio::runtime::Builder::new_current_thread().build().unwrap()
    }

    #[test]
    fn a_request_moves_only_once_it_asks() {
        let (lane, shared) = (lane(), Runtime::new().unwrap());
        let after = |bytes| async move {
            leave_lane_if_large(bytes).await;
            Handle::current().id()
        };
        let request = async move {
            let within_a_set = FuturesUnordered::from_iter([after(LARGE + 1)]);
            [Some(after(LARGE).await), within_a_set.into_future().await.0, Some(after(LARGE + 1).await)]
        };
        let places = lane.block_on(free_to_leave(request.boxed(), shared.handle()));
        assert_eq!(places, [&lane, &shared, &shared].map(|runtime| Some(runtime.handle().id())));
    }

    #[test]
    fn a_request_that_has_moved_ends_with_its_connection() {
        let (shared, (held, released)) = (Runtime::new().unwrap(), oneshot::channel::<()>());
        let request = async move {
            let _held = held;
            leave_lane().await;
            std::future::pending::<()>().await;
        };
        assert_eq!(free_to_leave(request.boxed(), shared.handle()).now_or_never(), None);
        assert!(released.blocking_recv().is_err());
    }
}

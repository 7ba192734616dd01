//! Starts lanes, and shares the connections among them.

use std::{io, sync::Arc, thread};

use tokio::runtime::{Builder, Handle};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::telemetry::flush_logs;

/// Each adds a pool of connections to every upstream.
const MOST: usize = 8;

/// They end when this is dropped.
pub struct Lanes {
    started: Vec<Lane>,
    most: usize,
}

struct Lane {
    runtime: Handle,
    /// Each connection holds a clone.
    connections: Arc<()>,
    _stop: Option<DropGuard>,
}

impl Lanes {
    /// One for each core, started as connections need them.
    pub fn for_cores() -> Self {
        Self { started: Vec::new(), most: thread::available_parallelism().map_or(1, usize::from).min(MOST) }
    }

    /// No thread of their own: connections are served where they are accepted.
    pub fn here() -> Self {
        Self { started: vec![Lane { runtime: Handle::current(), connections: Arc::default(), _stop: None }], most: 1 }
    }

    /// Serves a connection on the lane that has the fewest.
    pub fn serve(&mut self, connection: impl Future<Output = ()> + Send + 'static) -> io::Result<()> {
        if self.started.len() < self.most && self.started.iter().all(|lane| lane.load() > 0) {
            match Lane::start() {
                Ok(lane) => self.started.push(lane),
                Err(cause) if self.started.is_empty() => return Err(cause),
                Err(_) => {}
            }
        }
        let lane = self.started.iter().min_by_key(|lane| lane.load()).expect("one has been started");
        let counted = lane.connections.clone();
        lane.runtime.spawn(async move {
            connection.await;
            drop(counted);
        });
        Ok(())
    }
}

impl Lane {
    fn start() -> io::Result<Self> {
        let (stop, (handing, handed)) = (CancellationToken::new(), std::sync::mpsc::channel());
        let stopped = stop.clone().cancelled_owned();
        // Made on its own thread, since dropping a runtime within another panics.
        thread::Builder::new().name("lane".into()).spawn(move || {
            match Builder::new_current_thread().enable_all().on_thread_park(flush_logs).build() {
                Ok(runtime) => {
                    drop(handing.send(Ok(runtime.handle().clone())));
                    runtime.block_on(stopped);
                }
                Err(cause) => drop(handing.send(Err(cause))),
            }
        })?;
        let runtime = handed.recv().map_err(io::Error::other)??;
        Ok(Self { runtime, connections: Arc::default(), _stop: Some(stop.drop_guard()) })
    }

    fn load(&self) -> usize {
        Arc::strong_count(&self.connections) - 1
    }
}

#[cfg(test)]
mod tests {
    use std::thread::ThreadId;

    use tokio::sync::oneshot;

    use super::*;

    /// The thread that serves a connection, and what keeps that open.
    async fn connect(lanes: &mut Lanes) -> (ThreadId, oneshot::Sender<()>) {
        let ((tell, told), (open, closed)) = (oneshot::channel(), oneshot::channel());
        let connection = async move {
            tell.send(thread::current().id()).unwrap();
            closed.await.ok();
        };
        lanes.serve(connection).unwrap();
        (told.await.unwrap(), open)
    }

    #[tokio::test]
    async fn a_connection_goes_to_the_lane_that_has_the_fewest() {
        let mut lanes = Lanes { started: Vec::new(), most: 2 };
        let mut open = Vec::new();
        for _ in 0..4 {
            open.push(connect(&mut lanes).await);
        }
        let threads: Vec<_> = open.iter().map(|(thread, _)| *thread).collect();
        assert!(threads[0] != threads[1] && threads[..2] == threads[2..]);

        open.remove(1);
        while lanes.started[1].load() > 1 {
            tokio::task::yield_now().await;
        }
        assert_eq!(connect(&mut lanes).await.0, threads[1]);
    }
}

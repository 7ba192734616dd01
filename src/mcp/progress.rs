//! Tells a client that asks for it how far a run has got.

use rmcp::{
    Peer, RoleServer,
    model::{ProgressNotificationParam, ProgressToken},
};
use tokio::sync::watch;

use crate::gateway::with_progress;

pub(super) async fn notifying<T>(peer: &Peer<RoleServer>, token: ProgressToken, call: impl Future<Output = T>) -> T {
    let (sender, mut progress) = watch::channel((0, 0));
    let call = with_progress(move |applied, total| _ = sender.send_replace((applied, total)), call);
    let notify = async {
        while progress.changed().await.is_ok() {
            let (applied, total) = *progress.borrow_and_update();
            let mut notification = ProgressNotificationParam::new(token.clone(), applied as f64);
            notification.total = Some(total as f64);
            // A client that has gone can ask again.
            peer.notify_progress(notification).await.ok();
        }
        std::future::pending().await
    };
    tokio::select! { answer = call => answer, never = notify => never }
}

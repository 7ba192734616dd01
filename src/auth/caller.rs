//! One who calls the gateway.

use std::sync::Arc;

use crate::manifest::Access;

#[derive(Clone, Debug, PartialEq)]
pub struct Caller {
    /// A stable name for logs and the journal, such as `token:laptop`.
    pub id: Arc<str>,
    pub access: Access,
    /// The only targets that they may use.
    pub targets: Option<Arc<[String]>>,
    /// The only dispatchers whose operations they may use.
    pub dispatchers: Option<Arc<[String]>>,
}

impl Caller {
    /// Whoever runs the process: over stdio, on the command line, or on loopback with no `auth`.
    pub fn local() -> Self {
        Self { id: "local".into(), access: Access::Write, targets: None, dispatchers: None }
    }

    pub fn may_use_target(&self, name: &str) -> bool {
        allows(self.targets.as_deref(), name)
    }

    pub fn may_use_dispatcher(&self, name: &str) -> bool {
        allows(self.dispatchers.as_deref(), name)
    }
}

fn allows(list: Option<&[String]>, name: &str) -> bool {
    list.is_none_or(|names| names.iter().any(|listed| listed == name))
}

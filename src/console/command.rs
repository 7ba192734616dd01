//! What the command line asks of a gateway on a person's behalf.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    auth::{Identity, Person},
    call::{Code, Failure},
    gateway::{Gateway, Rollback, change_of_run, run_heading},
    store::{Head, Outcome, RunFilter, Store},
};

/// The most runs in one answer.
const MOST_RUNS: u32 = 1000;

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Command {
    Plans {},
    Plan { plan: String },
    Decide { plan: String, approve: bool, note: Option<String> },
    Apply { plan: String },
    Rollback { run: Option<String>, label: Option<String>, only: Option<Vec<String>>, skip_stale: bool },
    Runs { filter: RunFilter, limit: u32 },
    Run { run: String },
    Verify { head: Option<String> },
    Export { run: String },
    Prune { before: Timestamp },
}

impl Command {
    /// `identity` is what the person proved by signing in. The holder of a token has none.
    pub async fn run(self, gateway: &Gateway, person: &Person, identity: Option<&Identity>) -> Result<Value, Failure> {
        let caller = gateway.in_person(person).await?;
        Ok(match self {
            Self::Plans {} => {
                json!({"plans": gateway.reviews(person).await?.iter().map(|plan| plan.to_json()).collect::<Value>()})
            }
            Self::Plan { plan } => gateway.review(person, &plan).await?.to_json(),
            Self::Decide { plan, approve, note } => {
                gateway.decide(identity, &plan, approve, note.as_deref()).await?.to_json()
            }
            Self::Apply { plan } => gateway.apply_own(person, identity, &plan).await?,
            Self::Rollback { run, label, only, skip_stale } => {
                let only = only.map(|only| only.into_iter().map(|each| change_of_run(&each.into())).collect());
                let wanted = Rollback { run, label, only: only.transpose()?, skip_stale };
                gateway.review(person, &gateway.propose_rollback(person, wanted).await?).await?.to_json()
            }
            Self::Runs { filter, limit } => {
                let (runs, before) = gateway.journal(&caller, filter, limit.clamp(1, MOST_RUNS) as usize).await?;
                let mut result = json!({"runs": runs.iter().map(run_heading).collect::<Value>()});
                before.into_iter().for_each(|before| result["next"] = json!({"before": before}));
                result
            }
            Self::Run { run } => gateway.whole_run(&caller, &run).await?.1,
            Self::Verify { head } => {
                let head = head.map(|head| head.parse::<Head>()).transpose().map_err(Failure::invalid)?;
                let mut verified = json!(audited(gateway, person).await?.verify(head.as_ref()).await?);
                verified["verified"] = true.into();
                verified
            }
            Self::Export { run } => {
                let (store, (run, shown)) = (audited(gateway, person).await?, gateway.whole_run(&caller, &run).await?);
                if run.outcome == Outcome::Running {
                    return Err(Failure::invalid(format!("run {} has not ended", run.id)));
                }
                let entries = store.entries(&run).await?;
                let files = store.export(&run, &entries, format!("{shown:#}").lines()).await?;
                json!({"run": run.id, "entries": entries.len(), "files": files})
            }
            Self::Prune { before } => {
                let (store, owner) = (audited(gateway, person).await?, gateway.owner(&caller));
                if store.is_shared(&owner.gateway).await? {
                    let failure = Failure::new(Code::Forbidden, "the journal also holds another gateway's runs");
                    return Err(failure.hint("Prune it with --state or -f, as the owner of the database."));
                }
                json!(store.prune(&owner, before).await?)
            }
        })
    }
}

/// The journal as a whole is only for an administrator of all targets.
async fn audited<'a>(gateway: &'a Gateway, person: &Person) -> Result<&'a Store, Failure> {
    if !person.is_admin() || person.targets.is_some() || person.dispatchers.is_some() {
        return Err(Failure::new(Code::Forbidden, "an audit needs a person with `admin` access to all targets"));
    }
    Ok(gateway.store().await?)
}

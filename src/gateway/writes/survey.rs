//! The upstream as reads show it, and as the steps of one plan will leave it, one after another.

use std::collections::{BTreeMap, HashMap};

use futures::{StreamExt, stream};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::lookups::{Lookups, Sources};
use crate::{
    auth::Caller,
    call::{Code, Failure},
    gateway::{Call, Gateway},
    plan::{
        self, Account, Action, Address, Change, Guard, Reversible, Route, Seen, StandIns, Step, Undo, Undoing, Watch,
        Write,
    },
};

/// Reads in progress for one plan.
pub(super) const AT_ONCE: usize = 8;

/// A change that may create an object.
pub(super) struct Create {
    pub target: String,
    pub address: Address,
    /// The operation that will read it.
    pub read: Option<String>,
    pub reversible: Reversible,
}

pub(super) struct Survey<'a> {
    pub gateway: &'a Gateway,
    pub caller: &'a Caller,
    pub stand_ins: StandIns,
    pub lookups: Lookups,
    /// By change number.
    pub creates: BTreeMap<usize, Create>,
    /// By object.
    pub real: HashMap<String, Seen>,
    projected: HashMap<String, Seen>,
}

impl<'a> Survey<'a> {
    pub fn new(gateway: &'a Gateway, caller: &'a Caller, stand_ins: StandIns) -> Self {
        let (real, projected) = Default::default();
        Self { gateway, caller, stand_ins, lookups: Lookups::default(), creates: BTreeMap::new(), real, projected }
    }

    /// Reads each of these objects that exists by now, once.
    pub async fn read(&mut self, watches: Vec<(String, Watch)>) {
        let existing = watches.into_iter().filter(|(_, watch)| !self.is_pending(watch));
        let mut distinct = IndexMap::<String, (String, Watch)>::new();
        for (target, mut watch) in existing {
            let object = watch.object(&target);
            // An envelope that one write needs stays on for all.
            let needed = distinct.get(&object).into_iter().flat_map(|(_, other)| &other.written);
            let more: Vec<_> = needed.filter(|name| !watch.written.contains(name)).cloned().collect();
            watch.written.extend(more);
            distinct.insert(object, (target, watch));
        }
        let (gateway, caller) = (self.gateway, self.caller);
        let reads = distinct.into_iter().map(|(object, (target, watch))| async move {
            (object, gateway.observe(caller, &target, &watch).await.seen)
        });
        let reads: Vec<_> = reads.collect();
        let seen: Vec<_> = stream::iter(reads).buffer_unordered(AT_ONCE).collect().await;
        self.real.extend(seen);
    }

    fn is_pending(&self, watch: &Watch) -> bool {
        let arguments = &watch.read.arguments;
        arguments.path.values().chain(arguments.query.values()).any(|value| self.stand_ins.creator(value).is_some())
    }

    /// The earlier change that creates this very object.
    fn creator(&self, watch: &Watch) -> Option<(usize, &Create)> {
        let number = self.stand_ins.creator(watch.address()?)?;
        self.creates
            .get(&number)
            .filter(|create| create.read.as_ref() == Some(&watch.read.operation))
            .map(|create| (number, create))
    }

    /// Whether an earlier step writes to the object.
    pub fn has_touched(&self, target: &str, watch: &Watch) -> bool {
        self.projected.contains_key(&watch.object(target))
    }

    /// Corrects what the last step is taken to leave of an object.
    pub fn project(&mut self, target: &str, watch: &Watch, seen: Seen) {
        self.projected.insert(watch.object(target), seen);
    }

    /// The object as the next step will find it.
    pub fn state(&self, target: &str, watch: Option<&Watch>) -> Seen {
        let Some(watch) = watch else { return Seen::Unreadable(None) };
        let object = watch.object(target);
        self.projected.get(&object).or(self.real.get(&object)).cloned().unwrap_or_else(|| match self.creator(watch) {
            Some((_, create)) => Seen::Present(create.address.arguments.body.clone().unwrap_or_else(|| json!({}))),
            None => Seen::Unreadable(Some(Failure::new(Code::InvalidArguments, "it does not exist yet"))),
        })
    }

    /// Holds a write to the rules, and goes on as if it had been sent.
    pub fn advance(
        &mut self,
        call: &Call,
        write: &Write<'_>,
        sources: &Sources,
        is_undo: bool,
    ) -> Result<(Account, Seen), Failure> {
        let (target, watch) = (&*call.ready().name, write.route.before());
        let seen = self.state(target, watch);
        let mut account = write.forecast(&seen);
        let names = self.lookups.names(sources);
        if watch.is_some_and(|watch| self.is_pending(watch)) && account.action == Action::Update {
            // It has nothing to lose yet, and is held to the rules again when it has.
            account.no_op = false;
            write.enforce(&Account { action: Action::Create, ..account.clone() }, &seen, is_undo, &names)?;
        } else {
            write.enforce(&account, &seen, is_undo, &names)?;
        }
        let after = match account.action {
            Action::Delete => Seen::Absent,
            Action::Create => Seen::Present(write.shown.arguments.body.clone().unwrap_or_default()),
            Action::Update | Action::Other => seen.with(&account.fields),
        };
        if let Some(watch) = watch {
            let renamed = seen.value().and_then(|before| watch.renamed(&account.fields, before));
            self.projected.extend(renamed.map(|renamed| (renamed.object(target), after.clone())));
            self.projected.insert(watch.object(target), after.clone());
        }
        Ok((account, after))
    }

    /// Plans the next step.
    pub async fn step(
        &mut self,
        call: Call,
        change: Change,
        mut sources: Sources,
        undoing: Option<Undoing>,
    ) -> Result<Step, Failure> {
        let write = call.as_write(self.gateway);
        let target = &*call.ready().name;
        let (mut account, after) = self.advance(&call, &write, &sources, undoing.is_some())?;
        if account.action != Action::Delete {
            self.find_names(&call.found, &write.shown, &account, &mut sources).await;
        }
        let undo_request = self.undo_request(&call, &account, &after, &sources).unwrap_or_else(|why| {
            account.give_up_undo(format!("its undo would be refused: {why}"));
            None
        });
        let watch = write.route.before();
        let mut reversible = account.reversible();
        let mut undo = plan::shown_undo(&account, undo_request);
        if let Some((number, create)) = watch.and_then(|watch| self.creator(watch))
            && create.reversible == Reversible::Wholly
            && account.action == Action::Update
            && !write.is_sensitive()
        {
            (reversible, undo) = (create.reversible, json!({"reversible": true, "with_change": number}));
        }
        let mut request = call.shown_request(&account);
        write.discretion.mask(&mut request);
        let mut shown =
            json!({"request": request, "diff": plan::diff(&account, &self.lookups.names(&sources)), "undo": undo});
        self.stand_ins.describe(&mut shown);
        plan::drop_digests(&mut shown);

        let scope = undoing.as_ref().and_then(|undoing| undoing.restore.as_ref()).map(plan::Restore::scope);
        let scope = scope.unwrap_or_else(|| Write::scope(&account, &change.expect));
        let guard = watch.and_then(|watch| Guard::new(scope, watch, self.real.get(&watch.object(target))?));
        let changed = account.fields.iter().filter(|field| field.changes()).filter_map(|field| field.path.first());
        let (fields, entry) = (write.declared(changed).cloned().collect(), call.entry());
        let (target, operation, watch) = (Some(target.into()), entry.operation().key.clone(), watch.cloned());
        let resource = plan::things_written(entry.resource(), entry.action());
        Ok(Step {
            destination: call.destination(),
            change: Change { target, address: Address { operation, arguments: call.arguments }, ..change },
            edits: plan::Edits::default(),
            action: account.action,
            resource,
            fields,
            no_op: account.no_op,
            reversible,
            watch,
            guard,
            undoing,
            shown,
        })
    }

    /// Notes that change `number` may create an object.
    pub fn note_create(&mut self, number: usize, call: &Call) {
        let write = call.as_write(self.gateway);
        let read = if let Route::Collection(watch) = &write.route { Some(watch.read.operation.clone()) } else { None };
        let create =
            Create { target: call.ready().name.to_string(), address: write.shown, read, reversible: Reversible::No };
        self.creates.insert(number, create);
    }

    /// The undo as it would be sent now, if policy would let it pass.
    fn undo_request(
        &self,
        call: &Call,
        account: &Account,
        after: &Seen,
        sources: &Sources,
    ) -> Result<Option<Value>, Failure> {
        let (ready, gateway, caller) = (call.ready(), self.gateway, self.caller);
        let address = match (&account.undo, &account.watch, after.value()) {
            (Some(Undo::Remove { delete, .. }), Some(watch), _) => {
                for key in [&delete.operation, &watch.read.operation] {
                    let found = gateway.locate(caller, &ready.name, key)?;
                    ready.admit(caller, found.entry(), found.entry().effect(), false)?;
                }
                return Ok(Some(json!({"operation": delete.operation})));
            }
            (Some(Undo::Restore(restore)), Some(watch), Some(object)) if !restore.fields.is_empty() => {
                let mut restore = Undo::Restore(restore.clone());
                let before = self.real.get(&watch.object(&ready.name)).and_then(Seen::value);
                before.and_then(|before| watch.renamed(&account.fields, before)).inspect(|moved| restore.follow(moved));
                let Undo::Restore(restore) = restore else { return Ok(None) };
                restore.request(&ready.catalog, watch, object).map_err(Failure::invalid)?
            }
            (Some(Undo::Call(address)), ..) => address.clone(),
            _ => return Ok(None),
        };
        let undo = gateway.prepare_planned(caller, &ready.name, &address, false)?;
        let write = undo.as_write(gateway);
        let seen = if matches!(account.undo, Some(Undo::Restore(_))) { after } else { &Seen::Unreadable(None) };
        write.enforce(&write.forecast(seen), seen, true, &self.lookups.names(sources))?;
        let mut request = undo.shown_request(account);
        request.as_object_mut().map(|request| request.shift_remove("headers"));
        write.discretion.mask(&mut request);
        Ok(Some(request))
    }
}

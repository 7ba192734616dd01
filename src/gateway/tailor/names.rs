//! Holds the names in a read's filters to what exists, since many APIs ignore a filter that they
//! cannot make sense of.

use serde_json::Value;

use crate::{
    auth::Caller,
    call::{Arguments, Code, Failure},
    gateway::{Gateway, call::Found},
    manifest::Reference,
    plan::Address,
};

impl Gateway {
    pub(super) async fn resolve_names(
        &self,
        caller: &Caller,
        found: &Found,
        arguments: &mut Arguments,
    ) -> Result<(), Failure> {
        for (parameter, rule) in found.entry().tailoring().into_iter().flat_map(|tailoring| &tailoring.names) {
            let Some(given @ Value::String(text)) = arguments.query.get(parameter) else { continue };
            if text.is_empty() && rule.sends_names {
                continue;
            }
            let read = Address { operation: found.entry().operation().key.clone(), arguments: arguments.clone() };
            let (catalog, field) = (&found.ready.catalog, format!("query.{parameter}"));
            let out_of_reach = format!("{field} cannot be checked, since its look-up is out of reach");
            let list =
                read.by_rule(catalog, &rule.list).ok_or_else(|| Failure::new(Code::InvalidReference, out_of_reach))?;
            let directory = self.directory(caller, found.target.name(), &list, None, &Reference::default()).await?;
            arguments.query[parameter] = if rule.sends_names {
                let names = text.split(',').map(|name| directory.spelling(&field, name.trim()));
                names.collect::<Result<Vec<_>, _>>()?.join(",").into()
            } else {
                directory.resolve(&field, given)?
            };
        }
        Ok(())
    }
}

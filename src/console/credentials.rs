//! A person's own upstream credentials. They are entered here or at consent, and never shown again.

use axum::response::{IntoResponse, Redirect, Response};
use bytes::Bytes;
use http::StatusCode;
use maud::{Markup, html};

use super::{Problem, Section, Visitor};
use crate::{auth::oauth::Parameters, gateway::Target, manifest::Access};

fn field_name(target: &Target) -> String {
    format!("credential.{}", target.name())
}

pub(super) fn field(target: &Target) -> Markup {
    let (name, spec) = (field_name(target), target.spec());
    let origin = spec.base_url.as_ref().map(|url| url.origin().ascii_serialization()).unwrap_or_default();
    html! {
        label for=(name) { "Your credential for " (target.name()) }
        input id=(name) name=(name) type="password" autocomplete="new-password" aria-describedby={ (name) ".help" };
        p.muted id={ (name) ".help" } {
            @if let Some(help) = spec.credential.as_ref().and_then(|given| given.help.as_ref()) { (help) " " }
            "It is kept encrypted and used only for " (origin) ". No agent sees it."
        }
    }
}

/// Keeps the credentials in a form. Gives the fault of the first that is no good.
pub(super) async fn keep_entered(visitor: &Visitor, form: &Parameters) -> Result<Option<String>, Problem> {
    let (gateway, caller) = (&visitor.gateway, visitor.person.caller(Access::Read));
    let targets: Vec<_> = gateway.personal_targets(&caller).collect();
    for target in targets {
        let Some(secret) = form.all(&field_name(target)).next().map(|secret| secret.trim().into()) else { continue };
        if let Err(cause) = target.try_credential(&secret).await {
            return Ok(Some(format!("The credential for {} was not saved: {cause}.", target.name())));
        }
        gateway.authority().await?.keep_credential(&caller.id, target.spec(), &secret).await?;
    }
    Ok(None)
}

pub(super) async fn list(visitor: Visitor) -> Result<Response, Problem> {
    show(&visitor, None).await
}

pub(super) async fn change(visitor: Visitor, form: Bytes) -> Result<Response, Problem> {
    let (form, gateway) = (Parameters::parse(&form), &visitor.gateway);
    let removed = form.all("remove").next();
    let personal = |target: &&crate::manifest::Target| target.is_per_person() && Some(&*target.name) == removed;
    if let Some(target) = gateway.manifest().spec.targets.iter().find(personal) {
        gateway.authority().await?.forget_credential(&visitor.person.id, target).await?;
    } else if let Some(fault) = keep_entered(&visitor, &form).await? {
        return Ok((StatusCode::UNPROCESSABLE_ENTITY, show(&visitor, Some(&fault)).await?).into_response());
    }
    Ok(Redirect::to("/console/credentials").into_response())
}

async fn show(visitor: &Visitor, fault: Option<&str>) -> Result<Response, Problem> {
    let caller = visitor.caller().await?;
    let targets: Vec<_> = visitor.gateway.personal_targets(&caller).collect();
    let body = html! {
        h1 { "Your credentials" }
        @if let Some(fault) = fault { p.problem role="alert" { (fault) } }
        @if targets.is_empty() { p.muted { "No target takes a credential of your own." } }
        @for target in targets {
            @let is_saved = caller.credentials.get(target.name()).is_some();
            form.card method="post" action="/console/credentials" {
                (visitor.csrf)
                h2 { (target.name()) }
                p { @if is_saved { "Saved. Your agents act there as you." } @else { "None yet, so your agents cannot use it." } }
                (field(target))
                div.actions {
                    button.primary { @if is_saved { "Replace" } @else { "Save" } }
                    @if is_saved { button name="remove" value=(target.name()) { "Remove" } }
                }
            }
        }
    };
    Ok(visitor.page(Section::Credentials, "Your credentials", body))
}

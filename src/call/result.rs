//! A reply into a masked, bounded result.

mod content;
mod envelope;
mod excerpt;
mod fit;
mod json;
mod next;
pub(super) mod select;
mod shape;
mod status;
#[cfg(test)]
mod tests;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value};

use super::{Arguments, Code, Failure, Masker, Reply, Request, SecretFields, media};
use crate::{
    manifest::{Limits, ReplyRule, Undeclared},
    openapi::{Description, Operation, Signature},
};
use content::Content;
use envelope::Envelope;
use json::Json;
use next::Onward;

pub use fit::{CUT, json_size, leading, shrink};
pub use shape::{needed_fields, shown_size};

/// What a tool gives back.
#[derive(Clone, Debug)]
pub struct Output {
    /// One JSON object.
    pub text: String,
    pub media: Option<Media>,
}

impl From<Value> for Output {
    fn from(result: Value) -> Self {
        Self { text: result.to_string(), media: None }
    }
}

/// Binary content that travels beside the text.
#[derive(Clone, Debug)]
pub struct Media {
    pub media_type: String,
    pub base64: String,
}

impl Media {
    pub fn is_image(&self) -> bool {
        media::is_image(&self.media_type)
    }
}

/// The part of a reply that the caller wants.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub select: Vec<String>,
    pub offset: usize,
    /// Set by `next` for a later page, whose `select` an earlier one has shown to be right.
    pub continued: bool,
}

/// The caller's policy.
pub trait Offers: Sync {
    fn offers_read(&self, operation: &Operation) -> bool;
}

/// A request, its reply, and how the reply is to be shown.
pub struct Exchange<'a> {
    pub description: &'a Description,
    pub operation: &'a Operation,
    pub signature: &'a Signature,
    /// Without it, `next` names no other operation.
    pub offers: Option<&'a dyn Offers>,
    pub arguments: &'a Arguments,
    pub request: &'a Request,
    pub reply: &'a Reply,
    pub undeclared: Undeclared,
    pub masker: &'a Masker,
    pub secret_fields: SecretFields<'a>,
    pub limits: Limits,
    /// Without one, a reply that fits is passed on unparsed.
    pub rule: Option<&'a ReplyRule>,
}

impl Exchange<'_> {
    /// The result of a read. `address` holds the tool arguments that name the operation, so that
    /// `next` can be passed to the same tool as it stands.
    pub fn result(&self, view: &View, address: &[(&str, &str)]) -> Result<Output, Failure> {
        self.succeeded()?;
        let mut envelope = self.envelope();
        let decoded = content::decode(self.reply);
        let content = decoded.content();
        let onward = next::find(self, &content);
        // A paging token cannot be cut, and its length is the upstream's to choose.
        let longest = onward.as_ref().map_or(0, |_| json_size(self.arguments) + self.limits.result_bytes / 2);
        match &onward {
            Some(Onward::Page(arguments)) if json_size(arguments) < longest => {
                envelope.next = Some(self.again(address, arguments, view, 0))
            }
            Some(Onward::Elsewhere(key, arguments))
                if address.iter().any(|(name, _)| *name == "operation") && json_size(arguments) < longest =>
            {
                let mut next = self.again(address, arguments, view, 0);
                next["operation"] = key.as_str().into();
                envelope.next = Some(next);
            }
            Some(_) => {
                envelope.more = Some("The upstream has more, but not by arguments that this operation declares.")
            }
            None if self.reply.unfinished => {
                envelope.more = Some("The stream was still open when this transcript ended.")
            }
            None => {}
        }
        if let (Content::Json(json), [], 0, None) = (&content, &view.select[..], view.offset, self.rule)
            && let Some(output) = self.unparsed(json, &envelope)
        {
            return Ok(output);
        }
        let rest = |offset| self.again(address, self.arguments, view, offset);
        let longest_next = json_size(&rest(usize::MAX));
        let fill = |body, offset| self.filled(envelope.clone(), body, view, offset, longest_next);
        let mut filled = match content {
            Content::Empty => return Ok(envelope.into_output(None)),
            Content::Binary(bytes) => return self.binary(bytes, view, envelope),
            Content::Broken(_) => return Err(self.unreadable()),
            Content::TooDense => return Err(content::too_dense()),
            Content::Json(json) if let Some(filled) = self.filled_from_excerpt(&json, view, &fill) => filled,
            content => fill(self.masked(content).ok_or_else(|| self.unreadable())?, view.offset)?,
        };
        if let Some(offset) = filled.truncated.as_ref().and_then(fit::Truncated::resumes_at) {
            // Listening again gives other events.
            filled.next = (!self.reply.unfinished).then(|| rest(offset));
        }
        Ok(filled.into_output(None))
    }

    /// The envelope, with as much of the body from `offset` on as leaves room for a `next`.
    fn filled(
        &self,
        mut envelope: Envelope,
        mut body: Value,
        view: &View,
        offset: usize,
        longest_next: usize,
    ) -> Result<Envelope, Failure> {
        let room = |envelope: &Envelope| self.limits.result_bytes.saturating_sub(json_size(envelope) + 8);
        if !view.select.is_empty() {
            body = select::keep(body, &view.select, view.continued, &|path| self.declares(path))?;
        }
        let chunk = self.rule.and_then(|rule| shape::apply(&mut body, rule, &view.select));
        envelope.private = self.rule.map(|rule| shape::private(&mut body, rule)).unwrap_or_default();
        if offset > 0 || chunk.is_some() || json_size(&body) > room(&envelope) {
            let page = envelope.next.take();
            let room = room(&envelope).saturating_sub(longest_next.max(json_size(&page)) + 8);
            (envelope.truncated, envelope.next) = (fit::window(&mut body, offset, room, chunk)?, page);
        }
        envelope.body = Some(body);
        Ok(envelope)
    }

    /// The status, headers and body within `room` bytes, with no way to the rest: for a write,
    /// which cannot be sent again.
    pub fn summary(&self, room: usize) -> Map<String, Value> {
        let mut envelope = self.envelope();
        let decoded = content::decode(self.reply);
        match decoded.content() {
            Content::Binary(bytes) if bytes.len() * 2 < room => {
                envelope.encoding = Some("base64");
                envelope.body = Some(self.masked_base64(bytes).into());
            }
            Content::Binary(bytes) => envelope.bytes = Some(bytes.len()),
            content => {
                if let Some(mut body) = self.masked(content) {
                    if let Some(rule) = self.rule.filter(|_| self.reply.status.is_success()) {
                        shape::apply(&mut body, rule, &[]);
                    }
                    shrink(&mut body, room.saturating_sub(json_size(&envelope) + 8));
                    envelope.body = Some(body);
                }
            }
        }
        serde_json::to_value(envelope).ok().and_then(|value| value.as_object().cloned()).unwrap_or_default()
    }

    /// The masked items of a list's page, and the arguments for the next page if there is one.
    pub fn page(&self) -> Result<(Vec<Value>, Option<Arguments>), Failure> {
        self.succeeded()?;
        let decoded = content::decode(self.reply);
        let unusable = |why: &str| Failure::new(Code::UpstreamError, format!("the upstream's list {why}"));
        let next = match next::find(self, &decoded.content()) {
            Some(Onward::Page(arguments)) => Some(*arguments),
            Some(_) => return Err(unusable("has further pages that no arguments reach")),
            None => None,
        };
        let items = match self.masked(decoded.content()) {
            Some(Value::Object(mut page)) => {
                let any_list = || page.iter().find(|(_, member)| member.is_array()).map(|(key, _)| key);
                fit::named_list(&page).or_else(any_list).cloned().and_then(|key| page.swap_remove(&key))
            }
            other => other,
        };
        match items {
            Some(Value::Array(items)) => Ok((items, next)),
            Some(Value::Null) => Ok((Vec::new(), next)),
            _ => Err(unusable("is not a list")),
        }
    }

    /// The whole masked body, where it is JSON or text.
    pub fn body(&self) -> Option<Value> {
        self.masked(content::decode(self.reply).content())
    }

    /// Most replies fit and hold nothing to mask, and so are passed on as the text that they are.
    fn unparsed(&self, json: &Json<'_>, envelope: &Envelope) -> Option<Output> {
        let limit = self.limits.result_bytes;
        let json = (json.text().len() / 3 <= limit).then(|| json.compact())?;
        envelope.around(&json, limit).filter(|_| self.masker.passes(&json, self.secret_fields))
    }

    fn masked(&self, content: Content<'_>) -> Option<Value> {
        let mut body = match content {
            Content::Empty | Content::Binary(_) | Content::TooDense => return None,
            Content::Json(json) => json.tree()?,
            Content::Items(items) => items.into(),
            Content::Text(text) if let Some(table) = self.masked_table(text.as_bytes()) => {
                String::from_utf8_lossy(&table).into()
            }
            Content::Text(text) | Content::Broken(text) => match self.secret_fields {
                SecretFields::Masked(marked) => {
                    super::mask::text::fields(text, self.reply.content_type(), marked).into()
                }
                SecretFields::Shown => text.into(),
            },
        };
        self.masker.value(&mut body, self.secret_fields);
        self.rule.inspect(|rule| shape::mask(&mut body, rule));
        Some(body)
    }

    fn masked_table(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let ruled = self.rule.map_or(&[][..], |rule| &rule.mask);
        super::mask::table::masked(bytes, self.reply.content_type(), self.secret_fields, ruled)
    }

    /// A table in an undeclared charset is passed on as bytes.
    fn masked_base64(&self, bytes: &[u8]) -> String {
        BASE64_STANDARD.encode(self.masker.bytes(self.masked_table(bytes).as_deref().unwrap_or(bytes)))
    }

    fn binary(&self, bytes: &[u8], view: &View, mut envelope: Envelope) -> Result<Output, Failure> {
        if !view.select.is_empty() || view.offset > 0 {
            return Err(Failure::invalid("the reply is binary, so `select` and `offset` do not apply"));
        }
        if bytes.len() > self.limits.media_bytes {
            let (size, limit) = (bytes.len(), self.limits.media_bytes);
            return Err(Failure::new(Code::TooLarge, format!("the reply is {size} bytes, over the limit of {limit}"))
                .hint("Ask for a thumbnail or a smaller form. The limit is limits.mediaBytes."));
        }
        let base64 = self.masked_base64(bytes);
        let media = Media { media_type: envelope.content_type.clone(), base64 };
        envelope.bytes = Some(bytes.len());
        if media.is_image() || media.base64.len() + json_size(&envelope) + 32 > self.limits.result_bytes {
            envelope.encoding = Some("attachment");
            return Ok(envelope.into_output(Some(media)));
        }
        envelope.encoding = Some("base64");
        envelope.body = Some(media.base64.into());
        Ok(envelope.into_output(None))
    }

    /// The tool arguments for another part of the same list.
    fn again(&self, address: &[(&str, &str)], arguments: &Arguments, view: &View, offset: usize) -> Value {
        let mut groups = serde_json::to_value(arguments).unwrap_or_default();
        self.masker.value(&mut groups, SecretFields::Shown);
        let mut again: Map<_, _> = address.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        if let Value::Object(groups) = groups {
            again.extend(groups);
        }
        if !view.select.is_empty() {
            again.insert("select".into(), view.select.clone().into());
            if view.continued || arguments != self.arguments {
                again.insert("continued".into(), true.into());
            }
        }
        // Said even when zero, for a client that lays `next` over its last arguments.
        if offset > 0 || view.offset > 0 {
            again.insert("offset".into(), offset.into());
        }
        again.into()
    }

    /// Whether the description promises this field, which one reply may well lack.
    fn declares(&self, path: &[&str]) -> bool {
        self.signature.reply.as_ref().is_some_and(|schema| select::is_declared(self.description, schema, path))
    }
}

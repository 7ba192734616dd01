//! The pages of a named call that has a keyset.

use serde_json::{Value, json};

use super::Asked;
use crate::{
    call::{Arguments, Code, Cursor, Failure, View, json_size, leading, plain, shown_size},
    gateway::{Sent, search::AROUND},
    manifest::Keyset,
};

fn limit(asked: &Arguments) -> usize {
    asked.query.get("limit").and_then(|limit| plain(limit).parse().ok()).unwrap_or(Keyset::USUAL_PAGE)
}

/// Makes `sent` ask for the page at the caller's cursor.
pub(super) fn resume(keyset: &Keyset, asked: &Arguments, sent: &mut Arguments) -> Result<Cursor, Failure> {
    let given = asked.query.get("cursor").and_then(Value::as_str).filter(|text| !text.is_empty());
    let cursor = given.map(Cursor::read).transpose()?.unwrap_or_default();
    cursor.start().inspect(|start| sent.set(&keyset.from, (*start).clone()));
    sent.set(&keyset.size, (limit(asked) + cursor.repeats()).into());
    Ok(cursor)
}

impl Asked {
    /// The items after the cursor, as many as fit: the rest of a cut page would be found by its
    /// offset, which moves when items leave.
    pub(super) fn page(
        &mut self,
        keyset: &Keyset,
        sent: &Sent<'_>,
        view: &View,
        result_bytes: usize,
    ) -> Result<Value, Failure> {
        let exchange = sent.exchange();
        let (mut items, next) = exchange.page()?;
        if items.iter().any(|item| item["id"].is_null() || item[&keyset.field].is_null()) {
            return Err(Failure::new(
                Code::UpstreamError,
                format!("the list has items without `id` or `{}`", keyset.field),
            ));
        }
        let mut page = json!({});
        if self.cursor.start().is_none() {
            let whole = exchange.body().unwrap_or_default();
            let total = ["count", "total"].into_iter().find(|name| whole[name].is_u64());
            total.inspect(|name| page[*name] = whole[name].clone());
        }
        items.retain(|item| !self.cursor.has_passed(item));
        let (found, limit) = (items.len(), limit(&self.arguments));
        // The cursor stands in the body and in `next`, and grows by each item that shares the last value.
        let cursor_size = 3 * (self.cursor.text().len() + 100);
        let room =
            result_bytes.saturating_sub(AROUND + json_size(&self.arguments) + json_size(&view.select) + cursor_size);
        let size = |item: &Value| shown_size(item, &self.rule, &view.select) + 3 * json_size(&item["id"]) + 3;
        let items = leading(items.into_iter().take(limit), room, size);
        items.iter().for_each(|item| self.cursor.pass(item, &keyset.field));
        let has_more = !items.is_empty() && (next.is_some() || items.len() < found);
        page["results"] = items.into();
        if has_more {
            page["next_cursor"] = self.cursor.text().into();
        }
        Ok(page)
    }
}

//! Messages as JSON text.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use rmcp::model::{ContentBlock, ServerJsonRpcMessage, ServerResult};

/// Within a string its quotes would be escaped, so this can only be the place of a text.
static EMPTY_TEXT: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(br#""text":"""#));

/// A result's text is most of a message, and is escaped apart.
pub(super) fn serialized(mut message: ServerJsonRpcMessage) -> Vec<u8> {
    let text = result_text(&mut message).map(std::mem::take);
    let frame = serde_json::to_vec(&message).expect("JSON values serialize");
    let Some(text) = text else { return frame };
    let end = EMPTY_TEXT.find(&frame).expect("the text was left empty") + EMPTY_TEXT.needle().len();
    let (before, after) = frame.split_at(end - 1);
    // Escaping makes JSON about a sixth longer.
    let mut whole = Vec::with_capacity(frame.len() + text.len() * 5 / 4);
    whole.extend_from_slice(before);
    escape(&text, &mut whole);
    whole.extend_from_slice(after);
    whole
}

/// By table, with no branch. In JSON every few bytes is a quote, at each of which the escapers of
/// libraries stop and start again, and so take twice as long.
fn escape(text: &str, escaped: &mut Vec<u8>) {
    const WIDTH: usize = 8;
    const ROOM: usize = 4096;
    /// What serde_json writes for each byte, with its length last.
    static SPELLINGS: LazyLock<[[u8; WIDTH]; 256]> = LazyLock::new(|| {
        std::array::from_fn(|byte| {
            let mut entry = [byte as u8, 0, 0, 0, 0, 0, 0, 1];
            if let (0..128, Ok([b'"', spelling @ .., b'"'])) =
                (byte, serde_json::to_vec(&char::from(byte as u8)).as_deref())
            {
                entry[..spelling.len()].copy_from_slice(spelling);
                entry[WIDTH - 1] = spelling.len() as u8;
            }
            entry
        })
    });
    let (spellings, mut buffer) = (&*SPELLINGS, [0; ROOM + WIDTH]);
    for block in text.as_bytes().chunks(ROOM / WIDTH) {
        let mut length = 0;
        for byte in block {
            let entry = u64::from_le_bytes(spellings[usize::from(*byte)]);
            // The remainder changes nothing, but spares a check of bounds.
            buffer[length % ROOM..][..WIDTH].copy_from_slice(&entry.to_le_bytes());
            length += (entry >> 56) as usize;
        }
        escaped.extend_from_slice(&buffer[..length]);
    }
}

fn result_text(message: &mut ServerJsonRpcMessage) -> Option<&mut String> {
    let ServerJsonRpcMessage::Response(response) = message else { return None };
    let ServerResult::CallToolResult(result) = &mut response.result else { return None };
    let ContentBlock::Text(block) = result.content.first_mut()? else { return None };
    Some(&mut block.text)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use rmcp::model::{CallToolResult, RequestId};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_writes_what_serde_json_would(id in r#"("text":""|text|":"|"|\\){0,4}"#, text in r"[\x00-\x7fé😀\u2028]{0,1200}") {
            let result = ServerResult::CallToolResult(CallToolResult::success(vec![ContentBlock::text(text)]));
            let message = ServerJsonRpcMessage::response(result, RequestId::String(id.into()));
            prop_assert_eq!(serde_json::to_vec(&message).unwrap(), serialized(message));
        }
    }
}

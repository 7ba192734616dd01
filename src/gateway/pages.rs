//! Reads a whole list on a caller's behalf.

use serde_json::Value;

use super::Gateway;
use crate::{
    auth::Caller,
    call::{Code, Failure},
    manifest::Reference,
    plan::{Address, Directory},
};

const MOST_PAGES: usize = 400;

impl Gateway {
    /// All objects of `list` and, unless the upstream refuses that, of `also`.
    pub(super) async fn directory(
        &self,
        caller: &Caller,
        target: &str,
        list: &Address,
        also: Option<&Address>,
        reference: &Reference,
    ) -> Result<Directory, Failure> {
        let mut directory = Directory::default();
        let mut add = |items: Vec<Value>| items.iter().for_each(|item| directory.add(None, item, reference));
        self.read_pages(caller, target, list, &mut add).await?;
        if let Some(also) = also
            && let Err(failure) = self.read_pages(caller, target, also, &mut add).await
            && !matches!(failure.code, Code::UpstreamError | Code::Forbidden)
        {
            return Err(failure);
        }
        Ok(directory)
    }

    /// Gives the masked items of each page to `take`.
    pub(super) async fn read_pages(
        &self,
        caller: &Caller,
        target: &str,
        list: &Address,
        mut take: impl FnMut(Vec<Value>),
    ) -> Result<(), Failure> {
        let mut page = list.clone();
        for _ in 0..MOST_PAGES {
            let call = self.prepare_read(caller, target, &page)?;
            let (items, next) = call.send().await?.exchange().page()?;
            take(items);
            match next {
                Some(arguments) => page.arguments = arguments,
                None => return Ok(()),
            }
        }
        Err(Failure::new(
            Code::TooLarge,
            format!("`{}` has over {MOST_PAGES} pages, too many to read whole", list.operation),
        )
        .hint("Give an id in place of a name, or filter the list."))
    }
}

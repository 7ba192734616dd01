//! What profiles tell the agent: guidance, and prompts.

use super::Gateway;
use crate::{auth::Caller, manifest::Prompt};

impl Gateway {
    /// The guidance of each profile, once.
    pub fn guidance(&self) -> impl Iterator<Item = &str> {
        let texts =
            self.targets.iter().filter_map(|target| Some(target.recipe.adopted.as_ref()?.profile.guidance.trim()));
        texts.filter(|text| !text.is_empty()).collect::<indexmap::IndexSet<_>>().into_iter()
    }

    pub fn has_prompts(&self) -> bool {
        self.targets.iter().flat_map(|target| &target.recipe.adopted).any(|adopted| !adopted.profile.prompts.is_empty())
    }

    /// The prompts of the targets that the caller may use. With several targets, each says which it means.
    pub fn prompts(&self, caller: &Caller) -> Vec<Prompt> {
        let mut prompts = indexmap::IndexMap::new();
        for target in self.targets.iter().filter(|target| target.is_open_to(caller)) {
            for prompt in target.recipe.adopted.iter().flat_map(|adopted| &adopted.profile.prompts) {
                let mut prompt = prompt.clone();
                prompt.name.insert_str(0, target.spec().tool_prefix.as_deref().unwrap_or_default());
                if self.targets.len() > 1 {
                    prompt.text = format!("{}\n\nThe target is `{}`.", prompt.text.trim_end(), target.name());
                }
                prompts.entry(prompt.name.clone()).or_insert(prompt);
            }
        }
        prompts.into_values().collect()
    }
}

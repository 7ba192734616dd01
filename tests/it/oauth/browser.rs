//! As much of a browser as the pages need: cookies and forms.

use std::collections::BTreeMap;

use http::HeaderMap;
use reqwest::RequestBuilder;
use serde_json::Value;

use super::{Pairs, Rig, changed};
use crate::support::http;

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Self { status, headers, text: response.text().await.unwrap() }
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// The status and the OAuth error code.
    pub fn error(&self) -> String {
        format!("{} {}", self.status, self.json()["error"].as_str().unwrap_or("none"))
    }

    /// A parameter of the address that it redirects to.
    pub fn returned(&self, name: &str) -> String {
        let url = url::Url::parse(self.header("location")).unwrap_or_else(|_| panic!("{self:?}"));
        url.query_pairs().find(|(given, _)| given == name).unwrap_or_else(|| panic!("no {name} in {url}")).1.into()
    }

    pub fn csrf(&self) -> &str {
        let (_, rest) = self.text.split_once(r#"name="csrf" value=""#).unwrap_or_else(|| panic!("{self:?}"));
        rest.split('"').next().unwrap()
    }
}

#[derive(Clone)]
pub struct Browser<'a> {
    rig: &'a Rig,
    pub cookies: BTreeMap<String, String>,
}

impl<'a> Browser<'a> {
    pub fn new(rig: &'a Rig) -> Self {
        Self { rig, cookies: BTreeMap::new() }
    }

    pub async fn send(&mut self, request: RequestBuilder) -> Answer {
        let cookies: Vec<_> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let answer = Answer::to(request.header("cookie", cookies.join("; "))).await;
        for line in answer.headers.get_all("set-cookie") {
            let cookie = cookie::Cookie::parse(line.to_str().unwrap()).unwrap();
            self.cookies.insert(cookie.name().into(), cookie.value().into());
        }
        self.cookies.retain(|_, value| !value.is_empty());
        answer
    }

    pub async fn get(&mut self, path: &str) -> Answer {
        self.send(http().get(self.rig.url(path))).await
    }

    pub async fn post(&mut self, path: &str, form: Pairs<'_>) -> Answer {
        self.send(http().post(self.rig.url(path)).form(form)).await
    }

    /// Opens a page, and sends its form back to the same address.
    pub async fn submit(&mut self, path: &str, fields: Pairs<'_>) -> Answer {
        let page = self.get(path).await;
        self.post(path, &changed(&[("csrf", page.csrf())], fields)).await
    }

    pub async fn sign_in(&mut self, name: &str, password: &str) -> Answer {
        self.submit("/console/sign-in", &[("name", name), ("password", password)]).await
    }

    pub async fn allow(&mut self, request: &str, changes: Pairs<'_>) -> Answer {
        self.submit(request, &changed(&[("decision", "allow"), ("access", "write")], changes)).await
    }

    pub async fn is_signed_in(&mut self) -> bool {
        self.get("/console/credentials").await.status == 200
    }
}

//! `token` and `client-config`.

use std::fs;

use serde_json::json;

use super::Folder;

const SHORT_FORM: &str = "--openapi api.json --base-url http://127.0.0.1:1 --credential-env API_TOKEN";

#[tokio::test]
async fn a_token_file_is_private_and_never_overwritten() {
    let folder = Folder::new();
    assert_eq!(folder.run("token --output token").await.printed(), "");
    let file = folder.path().join("token");
    let token = fs::read_to_string(&file).unwrap();
    assert_eq!(token.len(), 46);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&file).unwrap()) & 0o777, 0o600);

    assert!(folder.run("token --output token").await.failure(1).contains("never overwritten"));
    assert_eq!(fs::read_to_string(&file).unwrap(), token);
    assert_ne!(folder.run("token").await.printed().trim(), token);
}

#[tokio::test]
async fn by_url_each_client_names_the_token_in_its_own_way() {
    for (client, expected) in [
        ("claude-code", r#""Authorization": "Bearer ${GATEWRIGHT_TOKEN}""#),
        ("claude-desktop", r#""Authorization:${GATEWRIGHT_TOKEN}""#),
        ("codex", r#"bearer_token_env_var = "GATEWRIGHT_TOKEN""#),
        ("cursor", r#""Authorization": "Bearer ${env:GATEWRIGHT_TOKEN}""#),
        ("vscode", r#""Authorization": "Bearer ${input:GATEWRIGHT_TOKEN}""#),
    ] {
        let settings = Folder::new().run(&format!("client-config {client} --url https://example.com")).await.printed();
        assert!(settings.contains(expected) && settings.contains(r#""https://example.com/mcp""#), "{settings}");
    }
}

#[tokio::test]
async fn by_stdio_paths_are_absolute_and_variables_are_passed_on() {
    let folder = Folder::new();
    let settings = folder.run(&format!("client-config claude-code {SHORT_FORM}")).await.json();
    let server = &settings["mcpServers"]["gatewright"];
    let description = folder.path().canonicalize().unwrap().join("api.json");
    assert_eq!(
        server["args"].as_array().unwrap()[..4],
        ["serve", "--stdio", "--openapi", description.to_str().unwrap()]
    );
    assert_eq!(server["env"], json!({"API_TOKEN": "${API_TOKEN}"}));
}

/// A flag that is taken and then dropped would start another gateway than the one described.
#[tokio::test]
async fn by_stdio_every_flag_that_names_a_file_is_passed_on() {
    let command = gatewright::cli::command();
    let flags = command.find_subcommand("client-config").unwrap().get_arguments().filter_map(clap::Arg::get_long);
    let flags: Vec<_> = flags.filter(|flag| flag.ends_with("-file")).map(|flag| format!("--{flag}")).collect();
    assert!(flags.len() >= 3, "{flags:?}");
    for flag in flags {
        let settings = Folder::new().run(&format!("client-config cursor --openapi api.json {flag} a")).await.printed();
        assert!(settings.contains(&flag), "{settings}");
    }
}

#[tokio::test]
async fn by_docker_the_description_is_mounted_read_only() {
    let folder = Folder::new();
    let settings = folder.run(&format!("client-config cursor {SHORT_FORM} --docker=image:1")).await.json();
    let args: Vec<String> = serde_json::from_value(settings["mcpServers"]["gatewright"]["args"].clone()).unwrap();
    let place = folder.path().canonicalize().unwrap().display().to_string();
    let mount = format!("--mount=type=bind,source={place},target={place},readonly");
    let end = format!("--network=host --env=API_TOKEN {mount} image:1 serve --stdio");
    assert!(args.join(" ").starts_with("run -i --rm") && args.join(" ").contains(&end), "{args:?}");
}

#[tokio::test]
async fn a_secret_given_in_place_of_its_name_is_refused_and_not_repeated() {
    for flags in ["--url https://example.com --token-env planted-secret", "--url https://me:planted@example.com"] {
        let ran = Folder::new().run(&format!("client-config cursor {flags}")).await;
        assert!(ran.stdout.is_empty() && !ran.failure(2).contains("planted"), "{flags}");
    }
}

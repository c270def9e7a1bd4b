use std::fs;
use std::path::Path;
use std::process::Command;

use firn_testbed::{Backend, TestApp, workspace_root};
use serde_json::json;

fn from_the_code() -> String {
    firn_runtime::api::describe([firn_id_gen::openapi(), firn_analytics::openapi()]).to_pretty_json().unwrap()
        + "\n"
}

#[test]
fn the_checked_in_description_is_what_the_code_says() {
    let (file, fresh) = (workspace_root().join("services/id-gen/openapi.json"), from_the_code());
    if fs::read_to_string(&file).unwrap() != fresh {
        fs::write(&file, fresh).unwrap();
        panic!("{} was out of date, and has been rewritten: review and commit it", file.display());
    }
}

#[test]
fn every_route_in_the_source_is_described() {
    fn resources(folder: &Path, found: &mut Vec<String>) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                resources(&path, found);
            } else {
                let source = fs::read_to_string(path).unwrap();
                let paths = [".route(", ".open(Method"].iter().flat_map(|call| source.split(call).skip(1));
                let paths = paths.filter_map(|rest| rest.split('"').nth(1));
                found.extend(paths.map(str::to_owned));
            }
        }
    }
    let (description, mut found) = (from_the_code(), Vec::new());
    for service in ["id-gen", "analytics"] {
        resources(&workspace_root().join("services").join(service).join("src"), &mut found);
    }
    assert!(found.contains(&"/links/{code}".into()) && found.contains(&"/stats".into()));
    for path in found {
        assert!(description.contains(&format!("\"/api/v1{path}\"")), "{path} is not described");
    }
}

#[tokio::test]
async fn the_docs_page_needs_no_key_and_no_other_host() {
    let app = TestApp::start(Backend::Sqlite).await;
    assert_eq!(app.visit("api/docs").await.expect(302).location(), "docs/");
    let page = app.visit("api/docs/").await.expect(200);
    assert!(page.header("content-security-policy").starts_with("default-src 'self'"));
    let files: Vec<_> =
        page.text.split("src=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(!files.is_empty() && !page.text.contains("https://"), "{}", page.text);
    for file in files {
        app.visit(&format!("api/docs/{file}")).await.expect(200);
    }
    assert!(app.visit("api/docs/swagger-initializer.js").await.text.contains("../openapi.json"));
}

#[tokio::test]
#[ignore = "needs schemathesis: run `cargo xtask test`"]
async fn in_python_schemathesis_finds_no_server_error_and_no_answer_that_breaks_the_schema() {
    let app = TestApp::start(Backend::Sqlite).await;
    app.shorten(json!({ "url": "https://example.com/", "code": "spring", "tags": ["spring"] })).await;
    let checks =
        "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance";
    let output = Command::new("schemathesis")
        .args(["run", &format!("{}/api/openapi.json", app.base), "--checks", checks, "--max-redirects", "0"])
        .args([
            "--seed",
            "1",
            "--max-examples",
            "25",
            "--phases",
            "examples,coverage,fuzzing",
            "--suppress-health-check",
            "all",
        ])
        // A made-up URL could lead to any host.
        .args(["--exclude-operation-id", "create_webhook"])
        .args(["--header", &format!("Authorization: Bearer {}", app.key)])
        .current_dir(tempfile::tempdir_in(app.store.folder()).unwrap().keep())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
}

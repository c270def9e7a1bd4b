use firn_testbed::{Answer, Api, Process, program};
use reqwest::Method;
use serde_json::json;

use super::serve;

#[tokio::test]
async fn guesses_at_a_chosen_key_are_slowed_from_everywhere_even_where_it_was_used() {
    let folder = tempfile::tempdir().unwrap();
    let flags = ["--admin-key=spring-2026", "--sign-in-limit=5", "--trusted-proxies=127.0.0.1"];
    let mut server = Process::spawn(serve(folder.path()).args(flags)).unwrap();
    let api = Api::new(&server.await_ready().unwrap(), "spring-2026");
    assert!(server.output().contains("COULD BE GUESSED"));
    let from = |host: u8, key: &str| {
        Answer::to(
            api.with_key(key)
                .request(Method::GET, "/me")
                .header("X-Forwarded-For", format!("203.0.113.{host}")),
        )
    };
    let stored = api.post("/keys", json!({ "name": "script" })).await.text_at("/key");
    for _ in 0..10 {
        from(1, &api.key).await.expect(200);
    }
    for host in 1..=5 {
        from(host, "guess").await.expect(401);
    }
    // The right guess must look like a wrong one.
    for (host, key) in [(1, "guess"), (1, &api.key), (9, "guess"), (9, &api.key)] {
        from(host, key).await.expect_problem(429, "wrong API keys");
    }
    from(1, &stored).await.expect(200);
}

#[tokio::test]
async fn a_rotated_key_replaces_the_old_one_with_no_restart() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mounted.key");
    std::fs::write(&file, "chosen\n").unwrap();
    for named in [None, Some(("FIRN_ADMIN_KEY_FILE", &file))] {
        let mut server = Process::spawn(serve(folder.path()).envs(named)).unwrap();
        let base = server.await_ready().unwrap();
        let file = named.map_or(folder.path().join("admin.key"), |(_, file)| file.clone());
        let old = Api::new(&base, std::fs::read_to_string(&file).unwrap().trim());
        old.get("/me").await.expect(200);

        let mut rotate = program("firn");
        rotate
            .args(["keys", "rotate-admin", "--server", &base])
            .env("FIRN_DATA_DIR", folder.path())
            .envs(named);
        let output = rotate.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_eq!(output.stdout, std::fs::read(&file).unwrap());
        old.with_key(str::from_utf8(&output.stdout).unwrap().trim()).get("/me").await.expect(200);
        old.get("/me").await.expect(401);
    }
}

#[tokio::test]
async fn a_rotation_that_the_server_will_not_see_is_no_success() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("admin.key"), "left-over").unwrap();
    let mut server = Process::spawn(serve(folder.path()).arg("--admin-key=given")).unwrap();
    let mut rotate = program("firn");
    rotate
        .args(["keys", "rotate-admin", "--server", &server.await_ready().unwrap()])
        .env("FIRN_DATA_DIR", folder.path());
    let mut complaint = |variable| {
        let output = rotate.env("FIRN_ADMIN_KEY", variable).output().unwrap();
        assert!(!output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(complaint("").contains("does not read that file"));
    assert!(complaint("given").contains("FIRN_ADMIN_KEY is set"));
}

//! `kill -9` in mid-import, and then the same command again.

use firn_testbed::{Backend, Process, TestApp, eventually, on_both_stores};

use super::{counts, exported, own_domain};

on_both_stores!(
    a_rerun_after_a_killed_client_gives_exactly_the_files_links,
    a_rerun_after_a_killed_server_gives_exactly_the_files_links
);

async fn a_rerun_after_a_killed_client_gives_exactly_the_files_links(backend: Backend) {
    rerun_after(backend, |_, client| client.kill()).await;
}

async fn a_rerun_after_a_killed_server_gives_exactly_the_files_links(backend: Backend) {
    rerun_after(backend, |app, client| {
        app.restart();
        assert!(!client.await_exit().unwrap().success());
        assert!(client.output().contains("run the same command again"), "{}", client.output());
    })
    .await;
}

async fn rerun_after(backend: Backend, kill: impl FnOnce(&mut TestApp, &mut Process)) {
    let (mut app, domain) = (TestApp::start(backend).await, own_domain());
    // Several batches, of rows with a code and without. Deleted links fill them, as they cost nothing to store.
    let (rows, stride) = if backend == Backend::Sqlite { (30_000, 10) } else { (3000, 10) };
    let row = |n: u64| match n % (2 * stride) {
        0 => format!("c{n},https://example.com/{n},1,\n"),
        rest if rest == stride => format!(",https://example.com/{n},1,\n"),
        _ => ",,,deleted\n".into(),
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("code,url,clicks,status\n{}", (0..rows).map(row).collect::<String>()))
        .unwrap();
    let arguments = ["import", file.path().to_str().unwrap(), "--domain", &domain, "--json"];

    let mut client = Process::spawn(&mut app.command(&arguments)).unwrap();
    let first = format!("/links/c0?domain={domain}");
    eventually("the first link", async || {
        Some(app.get(&first).await.status).filter(|status| *status == 200).ok_or(())
    })
    .await;
    assert!(client.is_running(), "the import ended before it could be interrupted");
    kill(&mut app, &mut client);

    let [created, existing, ..] = counts(&serde_json::from_str(&app.run(&arguments)).unwrap());
    assert!(created > 0 && existing > 0, "{created} created and {existing} existing");
    let links = exported(&app, &format!("domain={domain}")).await;
    let number = |url: &str| url.rsplit('/').next().unwrap().parse::<u64>().unwrap();
    let mut numbers: Vec<_> = links.iter().map(|link| number(link["url"].as_str().unwrap())).collect();
    numbers.sort_unstable();
    assert_eq!(numbers, (0..rows).step_by(stride as usize).collect::<Vec<_>>());
    assert_eq!(app.get(&format!("/stats?domain={domain}")).await.json["imported_clicks"], rows / stride);
}

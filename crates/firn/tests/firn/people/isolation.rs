//! Random calls by random actors through every route. Every text that a workspace writes carries its mark, and its
//! calls use the others' codes, IDs, tags and domains as freely as its own.

use std::collections::{BTreeSet, HashMap};

use firn_testbed::{Answer, Api, BROWSER, Backend, TestApp, on_both_stores};
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::json;

use super::{PASSWORD, member_named, new_key};

on_both_stores!(nothing_that_one_workspace_wrote_reaches_another);

const WORKSPACES: [&str; 3] = ["default", "sales", "sales-emea"];
const MARKS: [&str; 3] = ["zzalpha", "zzbeta", "zzgamma"];
const ROUNDS: usize = 12;

/// A route, its query and its body. `MARK` is the caller's, `ANY` is any workspace's mark, `N` a small number, and `ID`
/// the ID of anyone's link, key, member, invitation, webhook or shared report. `TOKEN` is anyone's click. A row that is repeated comes up more often.
#[rustfmt::skip]
const CALLS: &[(&str, &str, &str)] = &[
    ("POST /links", "", r#"{"url": "https://example.com/MARK", "code": "cN", "title": "common MARK", "tags": ["common", "MARK"], "track_conversions": true}"#),
    ("POST /links", "", r#"{"url": "https://example.com/MARK", "code": "CN", "title": "common MARK", "tags": ["MARK"]}"#),
    ("POST /links", "", r#"{"url": "https://example.com/MARK", "code": "cN", "domain": "ANY.example"}"#),
    ("POST /links", "", r#"{"url": "https://example.com/common", "title": "MARK", "reuse": true}"#),
    ("POST /links", "", r#"{"url": "https://example.com/common"}"#),
    ("GET /links", "", ""),
    ("GET /links", "q=common", ""),
    ("GET /links", "q=ANY", ""),
    ("GET /links", "q=127.0.0.1/cN", ""),
    ("GET /links", "tag=common", ""),
    ("GET /links", "url=https://example.com/common", ""),
    ("GET /links", "domain=ANY.example", ""),
    ("GET /links", "created_by=ID", ""),
    ("GET /links/{code}", "with_deleted=true", ""),
    ("GET /links/{code}", "domain=ANY.example", ""),
    ("PATCH /links/{code}", "", r#"{"title": "edited MARK N"}"#),
    ("DELETE /links/{code}", "", ""),
    ("DELETE /links/{code}", "purge=true", ""),
    ("GET /links/{code}/history", "", ""),
    ("GET /links/{code}/qr", "", ""),
    ("POST /links/{code}/move", "", r#"{"workspace": "WORKSPACE"}"#),
    ("GET /links", "deleted=true", ""),
    ("GET /links", "sort=clicks", ""),
    ("POST /links/{code}/restore", "", ""),
    ("POST /links/{code}/check", "", ""),
    ("POST /links/{code}/aliases", "", r#"{"code": "cN", "primary": true}"#),
    ("DELETE /links/{code}/aliases/{alias}", "", ""),
    ("POST /replace", "", r#"{"old": "example.com", "new": "example.org", "dry_run": true}"#),
    ("POST /replace", "", r#"{"old": "example.com/ANY", "new": "example.com/MARK/moved"}"#),
    ("POST /sheets", "", "name,url\nN,https://example.com/sheet\n"),
    ("POST /images", "", ""),
    ("GET /qr", "ids=ID", ""),
    ("GET /qr", "tag=common", ""),
    ("PUT /domains/{name}/logo", "", ""),
    ("DELETE /domains/{name}/logo", "", ""),
    ("POST /import", "update=true", "code,url,note,aliases\ncN,https://example.com/MARK,MARK,cN\n"),
    ("POST /bulk", "", r#"{"operations": [{"action": "edit", "code": "cN", "link": {"tags": ["MARK-N"]}}, {"action": "create", "link": {"url": "example.com/MARK", "code": "cN"}}]}"#),
    ("POST /import", "stream=all&details=true", "code,url,title\ncN,https://example.com/MARK,MARK\n,https://example.com/common,\n"),
    ("POST /import", "dry_run=true&domain=ANY.example", "code,url\ncN,https://example.com/other\n"),
    ("GET /export", "format=jsonl", ""),
    ("GET /tags", "", ""),
    ("GET /tags", "cursor=%01sales%01", ""),
    ("POST /tags", "", r#"{"name": "MARK-registered-N"}"#),
    ("DELETE /tags", "name=common", ""),
    ("DELETE /tags/{name}", "", ""),
    ("GET /domains", "", ""),
    ("POST /domains", "", r#"{"name": "MARK.example", "root_url": "https://example.com/MARK"}"#),
    ("GET /domains/{name}", "", ""),
    ("PATCH /domains/{name}", "", r#"{"not_found_url": "https://example.com/MARK/N"}"#),
    ("DELETE /domains/{name}", "", ""),
    ("POST /domains/{name}/certificate", "", ""),
    ("GET /keys", "", ""),
    ("POST /keys", "", r#"{"name": "MARK", "secret": "common-secret-N"}"#),
    ("POST /keys", "", r#"{"name": "MARK"}"#),
    ("DELETE /keys/{id}", "", ""),
    ("GET /me", "", ""),
    ("GET /workspaces", "", ""),
    ("POST /workspaces", "", r#"{"name": "spareN"}"#),
    ("GET /members", "", ""),
    ("GET /members/{id}", "", ""),
    ("PATCH /members/{id}", "", r#"{"role": "editor"}"#),
    ("DELETE /members/{id}", "links_to=ID", ""),
    ("DELETE /members/{id}", "", ""),
    ("POST /members/{id}/reset", "", ""),
    ("GET /invitations", "", ""),
    ("POST /invitations", "", r#"{"email": "N@MARK.example", "role": "viewer"}"#),
    ("DELETE /invitations/{id}", "", ""),
    ("POST /invitations/inspect", "", r#"{"token": "WORKSPACE.0123456789012345678901234567890123456789"}"#),
    ("POST /invitations/accept", "", r#"{"token": "WORKSPACE.0123456789012345678901234567890123456789"}"#),
    ("GET /audit", "limit=1000", ""),
    ("GET /audit", "format=csv&by=ID", ""),
    ("GET /sign-in", "", ""),
    ("POST /sessions", "", r#"{"email": "viewer@MARK.example", "password": "PASSWORD"}"#),
    ("GET /sessions", "", ""),
    ("DELETE /sessions/{id}", "", ""),
    ("PATCH /account", "", r#"{"name": "MARK N"}"#),
    ("POST /account/password", "", "{}"),
    ("POST /account/reset", "", r#"{"token": "ID.0123456789012345678901234567890123456789", "password": "PASSWORD"}"#),
    ("POST /account/totp", "", r#"{"password": "PASSWORD"}"#),
    ("POST /account/totp/confirm", "", r#"{"totp": "N"}"#),
    ("POST /account/totp/remove", "", r#"{"password": "PASSWORD"}"#),
    ("GET /oidc/start", "", ""),
    ("GET /oidc/callback", "state=N&code=N", ""),
    ("GET /blocked-hosts", "", ""),
    ("POST /blocked-hosts", "", r#"{"name": "bad.MARK.example"}"#),
    ("GET /blocked-hosts/{name}", "", ""),
    ("DELETE /blocked-hosts/{name}", "", ""),
    ("GET /block-lists", "", ""),
    ("PUT /block-lists/{name}", "", ""),
    ("DELETE /block-lists/{name}", "", ""),
    ("POST /ids", "", ""),
    ("GET /ids/{id}", "", ""),
    ("GET /workers", "", ""),
    ("GET /stats", "", ""),
    ("GET /stats", "code=cN", ""),
    ("GET /stats", "tag=common", ""),
    ("GET /stats", "tag=%01WORKSPACE%01common", ""),
    ("GET /stats", "browser=Chrome", ""),
    ("GET /stats/top", "", ""),
    ("GET /stats/totals", "ids=ID,ID,ID&codes=cN,cN", ""),
    ("GET /stats/misses", "", ""),
    ("GET /stats/clicks", "format=csv", ""),
    ("GET /stats/feed", "", ""),
    ("GET /stats/feed", "tag=common", ""),
    ("POST /stats/conversions", "", r#"{"click": "TOKEN", "name": "MARK", "external_id": "N", "customer": "N"}"#),
    ("POST /stats/conversions", "", r#"{"name": "MARK", "external_id": "N", "customer": "N"}"#),
    ("POST /stats/stripe", "workspace=WORKSPACE", ""),
    ("GET /stripe", "", ""),
    ("PUT /stripe", "", r#"{"secret": "whsec_0123456789abcdefMARK"}"#),
    ("DELETE /stripe", "", ""),
    ("GET /shares", "", ""),
    ("POST /shares", "", r#"{"code": "cN"}"#),
    ("POST /shares", "", r#"{"tag": "MARK"}"#),
    ("POST /shares/open", "", r#"{"token": "firn_share_WORKSPACE_ID.0123456789012345678901234567890123456789"}"#),
    ("DELETE /shares/{id}", "", ""),
    ("GET /webhooks", "", ""),
    ("POST /webhooks", "", r#"{"url": "http://127.0.0.1:1/MARK", "events": ["link.created", "clicks.recorded"]}"#),
    ("GET /webhooks/{id}", "", ""),
    ("PATCH /webhooks/{id}", "", r#"{"tag": "MARK"}"#),
    ("DELETE /webhooks/{id}", "", ""),
    ("POST /webhooks/{id}/secret", "", ""),
    ("POST /webhooks/{id}/test", "", ""),
    ("GET /webhooks/{id}/deliveries", "", ""),
    ("GET /webhooks/{id}/deliveries/{delivery}", "", ""),
    ("POST /webhooks/{id}/deliveries/{delivery}/resend", "", ""),
];

struct World {
    random: StdRng,
    /// With the admin key, for each workspace.
    operators: Vec<Api>,
    actors: Vec<Vec<Api>>,
    /// The route that made each, and whose it is.
    ids: Vec<(String, &'static str, usize)>,
    clicks: [u64; 3],
    tokens: Vec<String>,
}

impl World {
    async fn new(app: &TestApp) -> Self {
        let mut world = Self {
            random: StdRng::seed_from_u64(18),
            operators: Vec::new(),
            actors: Vec::new(),
            ids: Vec::new(),
            clicks: [0; 3],
            tokens: Vec::new(),
        };
        for (own, (name, mark)) in WORKSPACES.into_iter().zip(MARKS).enumerate() {
            app.post("/workspaces", json!({ "name": name })).await;
            let (operator, mut actors) = (app.within(name), Vec::new());
            operator.post("/domains", json!({ "name": format!("{mark}.example") })).await.expect(201);
            for role in ["viewer", "author", "editor", "admin"] {
                actors.push(member_named(&operator, format!("{role}@{mark}.example"), role).await.api);
            }
            actors.extend([
                actors[3].clone(),
                new_key(&operator, "admin").await.0,
                new_key(&operator, "write").await.0,
            ]);
            let spare = member_named(&operator, format!("spare@{mark}.example"), "author").await;
            world.ids.push((spare.id, "/members", own));
            world.operators.push(operator);
            world.actors.push(actors);
        }
        world
    }

    /// Also answers with what it took from any workspace, which an answer may repeat.
    fn fill(&mut self, template: &str, own: usize) -> (String, Vec<String>) {
        let (mut text, mut borrowed) =
            (template.replace("PASSWORD", PASSWORD).replace("MARK", MARKS[own]), Vec::new());
        text = text.replace("TOKEN", "<token>");
        for word in ["WORKSPACE", "ANY", "ID", "N"] {
            while text.contains(word) {
                let fitting = self
                    .ids
                    .iter()
                    .filter(|(_, made_by, _)| !template.contains("/ID") || template.starts_with(made_by));
                let value = match word {
                    "WORKSPACE" => WORKSPACES.choose(&mut self.random).unwrap().to_string(),
                    "ANY" => MARKS.choose(&mut self.random).unwrap().to_string(),
                    "ID" => Vec::from_iter(fitting)
                        .choose(&mut self.random)
                        .map_or("1".into(), |(id, ..)| id.clone()),
                    _ => self.random.random_range(0..9).to_string(),
                };
                text = text.replacen(word, &value, 1);
                borrowed.push(value);
            }
        }
        // Last, since it may hold any letters.
        (
            text.replace("<token>", self.tokens.choose(&mut self.random).map_or("none", |token| token)),
            borrowed,
        )
    }

    async fn call(&mut self, &(route, query, body): &(&'static str, &str, &str)) -> u16 {
        let (own, (method, path)) = (self.random.random_range(0..3), route.split_once(' ').unwrap());
        let template = path
            .replace("{code}", "cN")
            .replace("{alias}", "cN")
            .replace("{id}", "ID")
            .replace("{name}", "ANY.example")
            .replace("{delivery}", "e1");
        let (request, mut borrowed) = self.fill(&format!("{template}?{query} {body}"), own);
        let (target, body) = request.split_once(' ').unwrap();
        let mut actor = self.actors[own].choose(&mut self.random).unwrap().clone();
        actor.workspace =
            self.random.random_bool(0.1).then(|| WORKSPACES.choose(&mut self.random).unwrap().to_string());

        let before = if method == "GET" { Vec::new() } else { self.held_by_others(own).await };
        let sending = actor.request(method.parse().unwrap(), target).body(body.to_owned());
        let answer = Answer::to(if body.contains("/common\"") {
            sending.header("Idempotency-Key", body.len())
        } else {
            sending
        })
        .await;
        assert!(answer.status < 500, "{method} {request}: {}", answer.text);
        // Only a refusal, or a decoded ID, has reason to repeat what the request named.
        borrowed.retain(|_| answer.status >= 400 || path.starts_with("/ids"));
        self.check(own, &answer, &borrowed, &request);
        assert!(
            before.is_empty() || before == self.held_by_others(own).await,
            "{method} {request} changed another workspace"
        );
        if answer.status == 201 && ["/links", "/keys", "/invitations", "/webhooks", "/shares"].contains(&path)
        {
            self.ids.push((answer.text_at("/id"), path, own));
        }
        answer.status
    }

    fn check(&self, own: usize, answer: &Answer, borrowed: &[String], request: &str) {
        let text = format!("{:?} {}", answer.headers, answer.text);
        let marks = MARKS.into_iter().enumerate().map(|(whose, mark)| (mark, whose));
        for (secret, whose) in marks.chain(self.ids.iter().map(|(id, _, whose)| (id.as_str(), *whose))) {
            let is_excused = whose == own || borrowed.iter().any(|named| named == secret);
            assert!(
                is_excused || !text.contains(secret),
                "{request} showed {secret} to {}: {text}",
                WORKSPACES[own]
            );
        }
    }

    /// Any change to a workspace is in its audit log, but for its tags.
    async fn held_by_others(&self, own: usize) -> Vec<String> {
        let mut held = Vec::new();
        for (_, operator) in self.operators.iter().enumerate().filter(|(whose, _)| *whose != own) {
            for path in ["/audit?limit=1", "/tags"] {
                held.push(operator.get(path).await.expect(200).text);
            }
        }
        held
    }

    /// Each visitor comes from a site with the mark of the link's workspace.
    async fn visit_every_link(&mut self) {
        for (whose, operator) in self.operators.iter().enumerate() {
            for code in super::listed(operator, "/links?domain=127.0.0.1", "code").await {
                let visit = operator.public(Method::GET, &code).header("User-Agent", BROWSER);
                let answer =
                    Answer::to(visit.header("Referer", format!("https://{}.example/", MARKS[whose]))).await;
                self.tokens.extend(
                    answer.expect(302).location().split_once("firn_click=").map(|(_, token)| token.into()),
                );
                self.clicks[whose] += 1;
            }
            operator.await_clicks("", self.clicks[whose]).await;
        }
    }
}

async fn nothing_that_one_workspace_wrote_reaches_another(backend: Backend) {
    let app = TestApp::on(backend).private().flags(&["--outbound-allow", "127.0.0.1"]).start().await;
    let description = app.visit("api/openapi.json").await.json;
    let routes = description["paths"].as_object().unwrap().iter().flat_map(|(path, item)| {
        item.as_object()
            .unwrap()
            .keys()
            .map(move |method| format!("{} {}", method.to_uppercase(), &path["/api/v1".len()..]))
    });
    assert_eq!(routes.collect::<BTreeSet<_>>(), CALLS.iter().map(|call| call.0.to_owned()).collect());

    let (mut world, mut successes) = (World::new(&app).await, HashMap::<_, usize>::new());
    for round in 0..ROUNDS {
        let mut calls = [CALLS, &CALLS[..2]].concat();
        calls.shuffle(&mut world.random);
        for call in &calls {
            *successes.entry(call.0).or_default() += usize::from(world.call(call).await < 300);
        }
        if round % 3 == 0 {
            world.visit_every_link().await;
        }
    }
    // Otherwise it would pass with every call refused.
    let served = successes.values().filter(|&&count| count > 0).count();
    assert!(
        served >= 40 && world.clicks.iter().all(|&clicks| clicks > 0),
        "{successes:?} {:?}",
        world.clicks
    );
    for (own, operator) in world.operators.iter().enumerate() {
        for path in [
            "/export",
            "/audit?format=jsonl",
            "/stats",
            "/stats/top",
            "/stats/clicks",
            "/stats/feed",
            "/webhooks",
            "/shares",
            "/tags",
            "/domains",
            "/keys",
            "/members",
        ] {
            let answer = operator.get(path).await.expect(200);
            world.check(own, &answer, &[], path);
        }
    }
}

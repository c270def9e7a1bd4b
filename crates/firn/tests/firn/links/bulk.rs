use firn_testbed::{Backend, TestApp, on_both_stores, unique};
use serde_json::{Value, json};

use super::new_url;

on_both_stores!(each_operation_has_its_own_result_in_order);

async fn each_operation_has_its_own_result_in_order(backend: Backend) {
    let app = TestApp::start(backend).await;
    let (kept, gone) = (unique("kept"), unique("gone"));
    let operations = json!([
        { "action": "create", "link": { "url": new_url(), "code": kept } },
        { "action": "create", "link": { "url": new_url(), "code": kept } },
        { "action": "create", "link": { "url": "not a url" } },
        { "action": "juggle" },
        { "action": "create", "link": { "url": new_url(), "code": gone } },
        { "action": "edit", "code": kept, "link": { "title": "Edited" } },
        { "action": "edit", "code": kept, "link": { "title": "Stale" }, "if_match": "\"1-1\"" },
        { "action": "delete", "code": gone },
        { "action": "delete", "code": gone },
    ]);
    let answer = app.post("/bulk", json!({ "operations": operations })).await.expect(200);
    let statuses: Value =
        answer.json["results"].as_array().unwrap().iter().map(|result| result["status"].clone()).collect();
    assert_eq!(statuses, json!([201, 409, 422, 422, 201, 200, 412, 204, 404]));
    assert_eq!(answer.text_at("/results/2/error/field"), "url");
    assert_eq!(app.get(&format!("/links/{kept}")).await.json, answer.json["results"][5]["link"]);
    app.visit(&gone).await.expect(410);

    let too_many = vec![json!({ "action": "delete", "code": kept }); 1001];
    app.post("/bulk", json!({ "operations": too_many })).await.expect_problem(422, "at most 1000");
    app.visit(&kept).await.expect(302);
}

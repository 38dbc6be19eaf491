use handlebars::Handlebars;
use serde_json::json;

#[test]
fn bad() {
    let mut registry = Handlebars::new();
    registry.register_partial("badge", "[{{label}}]").unwrap();
    let page = "{{#each tags as |label|}}{{label.id}}{{> badge label=\"new\"}}{{/each}}";
    let data = json!({"tags": [ {"id": "tea"}, {"id": "jam"} ]});
    assert_eq!(
        registry.render_template(page, &data).unwrap(),
        "tea[new]jam[new]"
    );
}

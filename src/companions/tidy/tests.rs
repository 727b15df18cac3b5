use super::*;

fn tags(tags: &[&str]) -> TidyOptions {
    TidyOptions { tags: tags.iter().map(|&tag| tag.into()).collect(), ..TidyOptions::default() }
}

fn tidy(text: &str, options: &TidyOptions) -> Result<String, InputError> {
    let (mut tidy, mut long) = (Tidy::open(text.as_bytes(), options)?, Vec::new());
    tidy.write_header(&mut long);
    while tidy.write_next(&mut long)? {}
    Ok(String::from_utf8(long).unwrap())
}

#[test]
fn metrics_come_in_the_order_of_their_tags() {
    let long = tidy("ms_b,id,used_a,ms_a,a\n1,007,NA, 3 ,x\n", &tags(&["a", "c", "b", "a"]));
    assert_eq!(long.unwrap(), "tag,id,a,used,ms\na,007,x,NA, 3 \nb,007,x,,1\n");
}

#[test]
fn the_longest_tag_wins() {
    let long = tidy("ms_very_hot,ms_hot\n1,2\n", &tags(&["hot", "very_hot"]));
    assert_eq!(long.unwrap(), "tag,ms\nhot,2\nvery_hot,1\n");
}

#[test]
fn names_that_clash_are_refused() {
    for (header, message) in [
        ("tag,ms_a", "column \"tag\" clashes with the column of tags"),
        ("ms,ms_a", "column \"ms\" clashes with the metric"),
        ("tag_a", "column \"tag_a\" would be a second \"tag\""),
        ("id,_a", "column \"_a\" names no metric"),
        ("ms_a,id, ms_a", "columns 1 and 3 are both \"ms_a\""),
        ("id,ms", "no column's name ends in _ and a tag"),
    ] {
        let error = tidy(header, &tags(&["a"])).unwrap_err().to_string();
        assert!(error.starts_with(&format!("line 1: {message}")), "{error}");
    }
}

#[test]
fn flags_may_spell_names_as_the_input_does() {
    let policy = Some("ScPolicy".into());
    let options = TidyOptions { snake_case: true, policy, ..tags(&["WarmUp"]) };
    let long = tidy("ScPolicy,GPUTimeWarmUp\n06-FGD,1\n", &options);
    assert_eq!(long.unwrap(), "tag,sc_policy,gpu_time\nwarm_up,FGD,1\n");
}

#[test]
fn gpus_are_added_unless_the_table_has_them() {
    let options = TidyOptions { workload: Some("w".into()), ..tags(&["a"]) };
    let long = tidy("w,ms_a,tags\nopenb_x,1,y\nopenbx,2,z\n", &options);
    assert_eq!(long.unwrap(), "tag,w,tags,total_gpus,ms\na,openb_x,y,6212,1\na,openbx,z,,2\n");
    let unchanged = "total_gpus,tag,w\n8,mine,openb\n";
    assert_eq!(tidy(unchanged, &options).unwrap(), unchanged);
    let long = tidy("w,total_gpus_a\nopenb,8\n", &options);
    assert_eq!(long.unwrap(), "tag,w,total_gpus\na,openb,8\n");
}

#[test]
fn snake_case_splits_words_at_capitals() {
    for (name, converted) in [
        ("HTTPServer", "http_server"),
        ("FP16Gemm", "fp16_gemm"),
        ("Foo_Bar", "foo__bar"),
        ("ÉtatA", "état_a"),
        ("", ""),
    ] {
        assert_eq!(names::snake_case(name.as_bytes()), converted.as_bytes(), "{name}");
    }
    assert_eq!(names::snake_case(b"\xc9tatA"), b"\xc9tat_a");
}

#[test]
fn a_policy_is_shortened_only_where_it_repeats_itself() {
    for (policy, short) in [
        ("05-BestFit", Some("BestFit")),
        ("06-FGD_FGD_share", Some("06-FGD_self_share")),
        ("06-FGD_share_FGD", None),
        ("best_fit", None),
        ("", None),
    ] {
        assert_eq!(names::short_policy(policy.as_bytes()).as_deref(), short.map(str::as_bytes));
    }
}

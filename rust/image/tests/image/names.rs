use unibuf_core::ErrorKind::Argument;
use unibuf_image::names::*;

use crate::assert_fails;

const SYMBOLS: [&str; 17] = [
    "f",
    "_Z5sevenPi",
    "_Z4overPi",
    "_Z4overPKfj",
    "_ZN1a4blurEv",
    "_ZN1b4blurEv",
    "_ZN1a1c4deepEv",
    "_ZN1a5sevenEv",
    "_ZN41_GLOBAL__N__00000000_9_kernel_cu__ZN1n1vE6hiddenEv",
    "_Z1tIiEvPT_",
    "_Z1tIjEvPT_",
    "_Z1tIyEvPT_",
    "_Z1tIPKfEvPT_",
    "_Z1tIK4PairIS0_IiEEEvPT_",
    "_Z1kILj256ELb1EEvv",
    "_Z1kILj8ELb0EEvv",
    "_Z4onlyILsn3EL4Mode1EEvv",
];

#[test]
fn every_spelling_of_a_name_finds_its_symbol() {
    for (symbol, spellings) in [
        ("f", &["f", " f\r\n", "::f", "\u{feff}f"][..]),
        ("_Z5sevenPi", &["seven", "_Z5sevenPi", "::seven", "seven(int *)"]),
        ("_Z4overPKfj", &["over(const float*, unsigned)", "over (float const *,unsigned int)"]),
        ("_ZN1a4blurEv", &["a::blur", "a :: blur", "::a::blur", "a::blur()", "a::blur(void)"]),
        ("_ZN1a1c4deepEv", &["deep", "c::deep", "a::c::deep"]),
        (SYMBOLS[8], &["hidden"]),
        ("_Z1tIiEvPT_", &["t<int>", "t < signed > ", "t<int>(int*)"]),
        ("_Z1tIjEvPT_", &["t<unsigned>", "t<unsigned int>", "t<int unsigned>"]),
        ("_Z1tIyEvPT_", &["t<unsigned long long int>", "t<long unsigned long>"]),
        ("_Z1tIPKfEvPT_", &["t<const float*>", "t<float const *>"]),
        (SYMBOLS[13], &["t<const Pair<Pair<int>>>", "t<struct Pair<Pair<int> > const>"]),
        ("_Z1kILj256ELb1EEvv", &["k<256,true>", "k<256u, 1>", "k<0x100U, true>"]),
        ("_Z1kILj8ELb0EEvv", &["k<8, false>", "k<010, 0>"]),
        (SYMBOLS[16], &["only", "only<-3, (Mode)1>"]),
    ] {
        for asked in spellings {
            assert_eq!(find(asked, &SYMBOLS), Ok(symbol), "{asked}");
        }
        assert_eq!(find(&readable(symbol), &[symbol]), Ok(symbol));
    }
}

#[test]
fn a_name_that_fits_several_lists_them_as_they_can_be_asked_for() {
    for (asked, choices) in [
        ("over", "over(float const*, unsigned int), over(int*)."),
        ("blur", "a::blur(), b::blur()."),
        ("k", "k<(unsigned int)256, true>(), k<(unsigned int)8, false>()."),
    ] {
        assert_fails(find(asked, &SYMBOLS), Argument, choices);
        assert_fails(try_find(asked, &SYMBOLS), Argument, choices);
    }
}

#[test]
fn an_unknown_name_lists_what_there_is() {
    for asked in
        ["", "float", "even", "::deep", "t<long>", "t<float*>", "k<8, true>", "a", "é\0(", ")"]
    {
        assert_eq!(try_find(asked, &SYMBOLS), Ok(None), "{asked}");
        assert_fails(find(asked, &SYMBOLS), Argument, "It has: a::blur, a::c::deep, a::seven, b");
    }
    assert_fails(find("k", &[""; 0]), Argument, "no kernel named \"k\". It has none at all.");
    let many: Vec<_> = (10..50).map(|number| format!("k{number}")).collect();
    assert_fails(find("k", &many), Argument, "k40, k41 and 8 more.");
}

#[test]
fn variables_are_found_alike_and_only_the_users_are_listed() {
    let private = "_ZN39_INTERNAL_00000000_9_kernel_cu__ZN1n1vE1n5countE";
    let symbols = ["taps", private, "$str", "__unnamed_1", "_ZN4cuda3__46ignoreE"];
    assert_eq!(find_variable("n::count", &symbols), Ok(private));
    assert_fails(find_variable("tap", &symbols), Argument, "\"tap\". It has: n::count, taps.");
}

#[test]
fn only_a_templates_instance_becomes_an_expression() {
    assert_eq!(instance(" a::k<Pair<int>,\r\n-3> ").unwrap(), "&a::k<Pair<int>, -3>");
    assert_eq!(instance("k<2>(int*)").unwrap(), "static_cast<void (*)(int*)>(&k<2>)");
    for asked in [
        "k",
        "<int>",
        "k<int",
        "a b<int>",
        "k<1>; int x<2>",
        "k<1>, j<2>",
        "k<(>",
        "k</**/1>",
        "k<\"\">",
        "k<1>(>)",
        "k<\n#error\n>",
    ] {
        assert_eq!(instance(asked), None, "{asked}");
    }
}

#[test]
fn an_instance_that_would_copy_variables_is_refused_with_the_line_to_add() {
    let error = instance_would_copy_variables("t<int>", Some("_Z1tIiEvPT_"), "_ZN1n1vE");
    let words = "such as n::v. Add this line to the source: template __global__ void t<int>(int*);";
    assert_fails(Err::<(), _>(error), Argument, words);
}

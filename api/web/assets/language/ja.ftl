### See en.ftl. The `detail` of a problem comes from the server, in English.

## Everywhere

cancel = キャンセル
save = 保存
close = 閉じる
delete = 削除
delete-for-good = 完全に削除
deleted = 削除しました。
saved = 保存しました。
undo = 元に戻す
undone = 元に戻しました。
undo-too-late = その後にほかの変更があったため、元に戻せません。
back = 戻る
try-again = もう一度試す
show-more = もっと見る
media-count = 写真・動画 { $count }件
picture = { $kind ->
    [video] { $taken }の動画、{ $file }
   *[photo] { $taken }の写真、{ $file }
}
still-looking = { $media }を解析しています…
gathering-people = 人物をまとめています…

## Sections, errors and signing in

sections = メニュー
photos = 写真
people = 人物
keepsakes-tab = ムービーと本
settings = 設定
status = 稼働状況
rollouts = モデル更新
album = アルバム
add-photos = 写真を追加
back-to-photos = 写真に戻る
admin-only = 管理者用のページです
admin-only-help = すべてのアルバムを扱うため、管理者のキーが必要です。
not-found = 見つかりません
not-here = ここにはありません
not-here-help = 削除または統合されたか、キーが別のアルバムのものかもしれません。
error = エラー
did-not-work = うまくいきませんでした
unreachable = mekiki に接続できません。起動しているか確認してください。
server-error = サーバーがエラー { $status } を返しました。
problem = { $code ->
    [invalid] 入力した内容を確認してください（{ $detail }）
    [not_found] 見つかりません。削除されたのかもしれません。
    [forbidden] このキーでは操作できません。
    [conflict] 今の状態では実行できません（{ $detail }）
    [too_large] 大きすぎるか、数が多すぎます（{ $detail }）
    [too_few] 使える写真が足りません。ムービーには10件、フォトブックには23枚が必要です（{ $detail }）
    [unprintable] 印刷できない文字があります（{ $detail }）
    [unreadable_music] この音楽ファイルは読み込めません。
    [disk_full] ディスクの空きがありません。
    [unavailable] 今は利用できません。しばらくしてからもう一度試してください。
   *[other] 実行できませんでした（{ $detail }）
}
cause = { $code ->
    [empty] ファイルが空です。
    [no_picture] 音声だけのファイルです。
    [unsupported_format] 対応していない形式です。
    [damaged] ファイルが壊れています。
    [too_large] ファイルが大きすぎます。
    [too_long] 動画が長すぎます。
    [source_missing] 元のファイルが見つかりません。
    [source_changed] 元のファイルが変更されています。
    [source_unmounted] 元のファイルのあるドライブが接続されていません。
    [too_few] 使える写真が足りません。
   *[other] 処理できませんでした（{ $message }）
}
welcome = mekiki へようこそ
sign-in-help = 「mekiki up」が表示したリンクを開くか、受け取ったキーを貼り付けてください。
key = キー
sign-in = ログイン
link-refused = このリンクはもう使えません。
key-refused = このキーは使えません。
still-signed-in = ご自身のログインのままです。このリンクでの見え方は、プライベートウィンドウで確認できます。
switch-question = 別のアルバムに切り替えますか？
switch-consequence = このリンクは別のアルバムのものです。今のアルバムに戻るには、そのリンクがもう一度必要です。
switch-answer = 切り替える

## The timeline

search = 検索
search-by-words = 言葉で検索
search-example = 名前、日付、場所、「ブランコ」などで検索
understood = 読み取った条件
remove-filter = 条件を外す：{ $label }
quote-hint = 言葉そのものを探すには、引用符で囲みます："{ $text }"
filters = 絞り込み
like-this = これに似たもの
all-together = 全員が一緒
period = 期間
any-time = すべての期間
jump-to-month = 月へ移動
jump-to = 月へ移動…
newest = 最新
place = 場所
anywhere = すべての場所
scene = シーン
any-scene = すべてのシーン
subject = 写っているもの
any-subject = すべての被写体
step-label = ラベル
any-label = すべてのラベル
kind = 種類
any-kind = すべての種類
videos = 動画
smiling = 笑顔
favourites = お気に入り
best-only = ベストショットのみ
hidden = 非表示
clear-filters = 絞り込みを解除
best-match-first = 一致する順
most-alike-first = 似ている順
best = ベスト
shots = 枚
not-searched = { $media }は、言葉を読めないモデルで解析されたため、検索していません。
not-added-count = 追加できなかったファイル { $count }件
choose-files = 写真と動画を選ぶ
make-keepsake-of-these = ムービーや本を作る…
correct-all = 該当するものをすべて修正…
show-news = 新着を表示
nothing-matches = 見つかりませんでした
nothing-matches-help = 言葉を変えるか、条件を減らすか、期間を広げてみてください。
show-everything = すべて表示
look-among-hidden = 非表示のものを見る
no-photos = まだ写真がありません
no-photos-help = 写真が追加されると、ここに表示されます。
empty-album = アルバムを始めましょう
empty-album-help = 写真や動画、フォルダをこのページにドロップしてください。mekiki が月ごとに並べ、連写のベストショットを選び、人物ごとにまとめます。

## Selecting

select = 選択
select-file = { $file } を選択
selection = 選択中
selected = { $count }件を選択中
whole-day = その日すべて
whole-burst = 連写すべて
favourite = お気に入り
unfavourite = お気に入りを解除
hide = 非表示にする
unhide = 再表示
done = 完了
marked-many = { $how ->
    [favorite-true] { $media }をお気に入りにしました。
    [favorite-false] { $media }のお気に入りを解除しました。
    [hidden-true] { $media }を非表示にしました。
   *[hidden-false] { $media }を再表示しました。
}
delete-many-question = { $media }を削除しますか？
delete-many-consequence = 重なった連写も含めて、アルバムから完全に削除されます。mekiki が持つコピーも消去されます。
deleted-many = { $media }を削除しました。

## Correcting a date or a place

date-and-place = 日時と場所
correct-one = 日時や場所を修正
correct-many = { $media }を修正
now = 現在：{ $facts }。
correction-help = 違っているところだけ変更してください。ファイル自体は変わりません。
with-other-shots = 同じ連写のほかの{ $count }枚も修正する
date-and-time = 日時
time-example = 2024/5/3 14:52、2024年5月、2024年
calendar = カレンダー
stack-date-help = 日付だけなら、連写の時刻はそのままです。年や月だけにすると、連写は別々の写真になります。
shift-by-hours = または時間をずらす（時間単位）
shift-example = 9 や -7
place-example = 京都、または 35.01,135.77
namesakes = 同じ名前の町
saved-as = { $city }（{ $country }）として保存しました。
correction-refused = 保存できませんでした。日時は「2024/5/3 9:05」のように年から書き、未来の日付は避けてください。場所は候補から選んでください。
partly-corrected = 一部は修正済みです。残りはもう一度保存してください。
reset-corrections = これまでの修正を取り消す…
reset-question = { $media }の修正を取り消しますか？
reset-consequence = 入力した日時と場所はすべて消え、ファイルに記録されたものに戻ります。
reset-answer = 修正を取り消す

## A photo or a video

back-key = 戻る (Esc)
previous = 前へ
previous-key = 前へ (←)
next = 次へ
next-key = 次へ (→)
favourite-key = お気に入り (F)
more-like-this = 似た写真
download = ダウンロード
download-photo = 写真をダウンロード
download-video = 動画をダウンロード
part = 動画を分ける
part-question = この写真から動画を分けますか？
part-consequence = 動画はタイムラインに単独で並び、写真と再び結合されることはありません。
part-answer = 分ける
parted = 分けました。
stack-question = { $hidden ->
    [true] 連写をすべて非表示にしますか？
   *[false] 連写をすべて再表示しますか？
}
stack-consequence = { $hidden ->
    [true] { $count }枚の連写のうちの1枚です。非表示にしない写真は、リンクを持つ人に見えたままです。
   *[false] 非表示の連写{ $count }枚のうちの1枚です。
}
whole-stack = { $hidden ->
    [true] { $count }枚すべて非表示
   *[false] { $count }枚すべて再表示
}
only-this-shot = この1枚だけ
hidden-outcome = { $hidden ->
    [true] 非表示にしました。絞り込みの「非表示」で見つけられます。
   *[false] タイムラインに戻しました。
}
delete-one-question = { $kind ->
    [photo] この写真を削除しますか？
    [video] この動画を削除しますか？
    [movie] このムービーを削除しますか？
    [photobook] このフォトブックを削除しますか？
   *[other] このファイルを削除しますか？
}
delete-one-consequence = { $file } はアルバムから完全に削除されます。アップロードしたものなら、mekiki が持つコピーも消去されます。
other-shots-stay = 同じ連写のほかの{ $count }枚は残ります。
pending = 解析しています
pending-help = 終わり次第、ここに表示されます。
not-analysed = 解析できませんでした
layers = 写真に重ねて表示
faces = 顔
skeletons = 骨格
subjects = 被写体
live = ライブ
browser-cannot-play = このブラウザでは再生できません。ダウンロードしてご覧ください。
preparing-video = この動画をブラウザ用に準備しています。準備は最初の1回だけです。
video-unplayable = この動画はここでは再生できません。ダウンロードしてご覧ください。{ $why }
appearances = 誰が・何が、いつ
other-faces = ほかの顔
best-second = ベストの1秒
stretch = { $name }、{ $from }〜{ $to }

## Its details

details = 詳細
taken = 撮影日時
time-taken = { $precision ->
    [hours] { $day } { $time }（時差の分ずれている可能性があります）
    [guess] { $day } { $time }（推定）
   *[second] { $day } { $time }（UTC{ $offset }）
}
dated-by = 日時の根拠
date-source = { $source ->
    [user] 修正
    [exif] カメラ
    [quicktime] カメラ
    [gps] GPS の時刻
    [sidecar] 付属ファイル、または追加したアプリ
    [file_name] ファイル名
    [exif_modified] 最後の編集
    [modified] ファイルの保存日時
    [upload] 追加した日時
   *[other] ファイルのメタデータ
}
town = 地名
names-credit = 地名は GeoNames によるものです
opens-map = OpenStreetMap を開きます
damage = 破損
damage-note = ファイルが途中で切れているため、ムービーや本には使われません
missing = ファイルなし
missing-note = ファイルがフォルダにないため、タイムラインには表示されません
kept-out = 対象外
kept-out-note = ラベル { $labels } があるため、ムービーや本には使われません
unchecked-note = { $labels } の確認が終わるまで、ムービーや本には使われません
camera = カメラ
size = サイズ
length = 長さ
file = ファイル
pipeline = パイプライン
none = なし
show = 表示
see-workflow = Temporal でワークフローを見る

## Its quality

quality = 写り具合
this-shot = この写真
best-shot = ベスト
runner-up = 次点
not-seen = 不明
pin = ベストショットに固定
unpin = 固定を外して mekiki に任せる
one-of-shots = { $best ->
    [true] 連写{ $size }枚のベスト
   *[false] 連写{ $size }枚のうちの1枚
}
reason = { $key ->
    [rating] 第一印象
    [sharpness] ピント
    [exposure] 明るさ
    [eyes_open] 目の開き
    [smiles] 笑顔
    [framing] 構図
   *[score] 総合
}
advantage = { $key ->
    [rating] 全体の印象
    [sharpness] ピント
    [exposure] 明るさ
    [eyes_open] 目の開き
    [smiles] 笑顔
   *[framing] 構図
}
winner = { $won ->
    [true] この写真
   *[false] ベストショット
}
loser = { $won ->
    [true] 次点の写真
   *[false] この写真
}
best-is-hidden = この連写のベストショットは非表示です。
better-but-hidden = この写真のほうが高得点ですが、非表示の間は選ばれません。
won-by-pin = { $overruled ->
    [true] 得点は{ $loser }のほうが上ですが、{ $winner }が手動で固定されています。
   *[false] { $winner }は手動で固定されています。
}
won-by-stars = { $stars ->
    [5] { $winner }は、ほかのアプリで星5つのため選ばれました。
   *[other] { $loser }はほかのアプリで除外されているため、{ $winner }が選ばれました。
}
won-narrowly = { $tied ->
    [true] { $winner }と{ $loser }は同点なので、どちらでも構いません。
   *[false] { $winner }は{ $loser }よりわずかに高得点ですが、目立つ違いはありません。
}
won-because = { $count ->
    [0] { $winner }は、{ $gains }の点で優れています。
   *[other] { $winner }は、{ $gains }の点で優れています。{ $losses }は{ $loser }のほうが上です。
}

## Its faces

who-is-here = 写っている人
more-faces = ほかの顔を見る
not-recognised = 未特定
a-face = 顔
is-smiling = 笑顔
eyes-closed = 目を閉じている
at-second = { $clock } の時点
age-months = 生後{ $months }か月
age-years = { $months ->
    [0] { $years }歳
   *[other] { $years }歳{ $months }か月
}
thats-right = 合っています
this-is = この人は…
not-this-person = この人ではない
confirmed = 確認しました。
remembered = ありがとうございます。mekiki が覚えておきます。
add-face = 見落とされた顔を追加
remove-face = この顔を削除
face-removed = 顔を削除しました。
face-box = 顔の枠
drawing-help = 顔の周りをドラッグして囲んでください。
drawing-keys = 矢印キーで移動、Shift と矢印キーで大きさを変更できます。
say-who = 人物を選ぶ…

## People

unnamed = 名前なし
is-hidden = 非表示
who-is-this = この人は誰ですか？
find-by-name = 名前で探す
nobody-to-choose = 該当する人がいません。
someone-new = 新しい人
someone-new-named = 新しい人：{ $name }
hidden-people = 非表示の人物
everyone-else = そのほかの人物
nobody-hidden = 非表示の人はいません
nobody-hidden-help = 通りすがりの人は、その人のページで非表示にするとここに移ります。
no-people = まだ人物がいません
no-people-help = 何枚かの写真や動画に顔がはっきり写っていると、ここに表示されます。
recognition-off = 顔認識はオフです
recognition-off-help = オンにすると、一人ひとりのアルバムができます。
name = 名前
add-name = 名前を付ける
save-name = 名前を保存
name-and-birth-date = 名前と生年月日
birth-date = 生年月日
birth-date-help = 生年月日は任意です。写真ごとの年齢が分かり、生まれる前の写真は除かれます。
born = { $day }生まれ
born-question = { $day }生まれですか？
born-consequence = その日より前の{ $media }がこの人から外れます。日付を直せば元に戻ります。
save-date = この日付で保存
person-hidden = { $hidden ->
    [true] 非表示にしました。「非表示の人物」にあります。
   *[false] 人物の一覧に戻しました。
}
person-without-photos = 表示する写真がありません
person-without-photos-help = 顔の横の「この人は…」で選ぶと、ここに入ります。
delete-person = 削除…
delete-person-question = この人物を削除しますか？
delete-person-consequence = 名前、生年月日、これまでの修正が消去されます。写真と動画は残ります。
merge-with = 統合…
who-is-the-same = どの人と同じですか？
merge-question = この2人を統合しますか？
same-namesake = 同じ「{ $name }」ですか？
merged-into-one = 写真と動画が1つのアルバムにまとまります。
merged-into-named = 写真と動画が「{ $name }」のアルバムにまとまります。
merge-drops = { $count ->
    [0] 名前や生年月日は失われません。
   *[other] { $dropped }は使われなくなります。
}
the-name = 名前「{ $name }」
the-birth-date = 生年月日 { $day }
merge-keeps-out = 生年月日が{ $day }のため、最大で{ $media }が除かれます。
hide-merged = 片方は非表示です。統合した人物も非表示にする
keep-apart = 統合しない
merge = 統合する
merged = 統合しました。
merged-and-hidden = 統合して、非表示にしました。
split = 分ける…
split-title = { $name }を分ける
split-question = { $name }ではない顔はどれですか？
this-person = この人
split-help = 選んだ顔は新しい人物になります。名前を付けたり、ほかの人と統合したりできます。
faces-chosen = { $count }件の顔を選択中
make-person = 新しい人物にする
split-done = 別の人物に分けました。

## The review

review = 顔を確認
review-help = それぞれ同じ人ですか？ 確かなものだけ答えてください。
is-this = { $name }ですか？
is-this-same = 同じ人ですか？
question-note = { $kind ->
    [face] まだ誰のアルバムにも入っていません。
    [confirm] 今はこの人のアルバムに入っています。
    [merge] 「はい」で{ $media }が加わります。
   *[pair] 「はい」で新しい人物ができます。
}
whole-picture = 写真全体
picture-of = { $name }の写真
other-face = もう一方の顔
yes = はい
no = いいえ
someone-else = 別の人です…
it-is = この人は：{ $name }
answered = { $total }件中{ $count }件に回答
yes-to-rest = 残りはすべて「はい」
save-and-go-on = 保存して次へ
skip-these = スキップ
answers-gone = { $count }件は、写真か人物がすでにないため保存していません。
nothing-to-review = 確認するものはありません
nothing-to-review-help = 写真が増えると、新しい質問が出ることがあります。
skipped-count = { $count }件の質問をスキップしました
skipped-help = ほかの質問は今のところありません。
ask-again = もう一度確認する
back-to-people = 人物に戻る

## Movies and books

keepsakes = ムービーと本
movie = ムービー
photobook = フォトブック
keepsake-kind = { $kind ->
    [movie] ムービー
   *[photobook] フォトブック
}
make-keepsake = ムービーや本を作る
make-keepsake-help = この中から mekiki がよいものを選びます。あとで変更できます。
make = 作るもの
a-movie = 1秒ムービー
a-photobook = フォトブック
first-to-last = 最初から最後まで
all-of = { $year }年すべて
quarter = { $quarter ->
    [Q1] { $year }年1月〜3月
    [Q2] { $year }年4月〜6月
    [Q3] { $year }年7月〜9月
   *[Q4] { $year }年10月〜12月
}
months = { $year }{ $first }〜{ $last }
make-it = 作る
open-it = 開く
no-keepsakes = まだムービーや本がありません
no-keepsakes-help = ムービーは、その期間のよい場面を1秒ずつつなぎます。フォトブックは、そのまま印刷できる PDF です。
moments = { $count }場面
photo-count = { $count }枚
keepsake-state = { $state ->
    [pending] 作成中…
    [ready] 完成
   *[failed] 作成できませんでした
}
making = { $again ->
    [true] 新しい{ $kind }を作っています…
   *[false] { $kind }を作っています…
}
making-failed = { $kind }を作れませんでした。
earlier-file = 前の{ $kind }は残っています。
movie-unplayable = このブラウザではムービーを再生できません。ダウンロードしてご覧ください。
download-keepsake = { $kind ->
    [movie] ムービーをダウンロード（{ $size }）
   *[photobook] PDF をダウンロード（{ $size }）
}
make-it-yours = カスタマイズ
title = タイトル
title-example = アルバムの名前
shape = 向き
landscape = 横長（テレビ向け）
portrait = 縦長（スマホ向け）
music = 音楽
add-music = 音楽を追加…
change-music = 変更…
remove-music = 音楽を外す
play-album-song = アルバムの曲を使う
has-album-song = アルバムの曲が流れます。
has-own-music = 選んだ音楽が流れます。
has-no-music = お手持ちのファイルから曲を追加できます。
sending-file = { $file } を送信しています…
music-added = 音楽を追加しました。
file-not-added = { $file } は追加できませんでした。{ $why }
render-again = 作り直す
choose-again = 選び直す
choose-again-question = 選び直しますか？
choose-again-consequence = mekiki が期間全体から選び直します。ご自身で入れたものや外したものはそのままです。
choose = 選び直す
delete-keepsake-consequence = 写真と動画はアルバムに残ります。自動で作り直されることはありません。
items = 入っているものと、その理由
add-item = 追加…
added = 追加しました。
added-in-place = いちばん評価の低いページと入れ替えました。
cover = 表紙
page-number = { $page }ページ
prints-small = 小さく印刷
prints-small-help = ページ全体に印刷するには画素数が足りません
swap = 入れ替え…
swapped = 入れ替えました。新しいものは日付順に並びます。
cover-swapped = 表紙を変更しました。
take-out = 外す
taken-out = 外しました。
taken-out-and-replaced = 外して、次の候補を入れました。
taken-out-items = 外したもの
put-back = 戻す
set-aside = 非表示の{ $count }件は外れています。再表示すると戻ります。
replacement-question = { $purpose ->
    [swap] どれと入れ替えますか？
    [cover] どの写真を表紙にしますか？
   *[add] どれを入れますか？
}
from-period = 期間
is-video = 動画
all-in-it = この期間のものはすべて入っています。
next-best = 次の候補
ground = { $key ->
    [user] ご自身で選んだものです。
    [special_day] 特別な日です。
    [shares_page] ほかの写真と同じページに入ります。
    [fair_share] みんなが同じくらい登場するように選びました。
   *[spread] その頃でいちばんよいものです。
}
virtues = 理由：{ $virtues }。
virtue = { $key ->
    [favorite] お気に入り
    [named_person] 名前を付けた人
    [smile] 笑顔
    [quality] 写りのよさ
    [best_of_burst] 連写のベスト
   *[video] 動画
}
decided = { $how ->
    [rated_by] 「{ $step }」が評価しました。
    [second_by] 「{ $step }」が1秒を選びました。
   *[passed] 「{ $step }」が確認しました。
}

## Settings

album-summary = { $on ->
    [true] アルバム「{ $name }」 · { $zone } · 顔認識オン
   *[false] アルバム「{ $name }」 · { $zone } · 顔認識オフ
}
album-language = このアルバムのページ・ムービー・本の言語
time-zone = タイムゾーン
time-zone-help = 撮影場所の分からない写真と動画に使います。
save-time-zone = タイムゾーンを保存
time-zone-saved = タイムゾーンを保存しました。
recognition = 顔認識
recognition-help = 一人ひとりのアルバムを作ります。オフにすると、mekiki が覚えた顔の特徴は消去されます。名前と、どの写真の人かは残ります。
recognise-people = このアルバムで人物を認識する
recognition-off-question = 顔認識をオフにしますか？
recognition-off-consequence = mekiki が覚えた顔の特徴は消去されます。写真と動画は残ります。名前、生年月日、これまでの修正、どの写真に写っているかは保存され、再びオンにすると元に戻ります。それも消すには、先に人物を削除してください。
recognition-off-answer = オフにして消去
recognition-switched = { $on ->
    [true] 顔認識をオンにしました。
   *[false] 顔認識をオフにしました。
}
schedule-help = 写真が十分にある期間が終わると、mekiki が自動で作ります。お子さまの誕生日にもムービーを作ります。
every-month = 毎月
every-quarter = 3か月ごと
every-year = 毎年
only-when-asked = 自動では作らない
monthly-photobook = 毎月フォトブックを作る
choose-song = 曲を選ぶ…
remove-song = 曲を外す
song-is-set = 音楽を設定していないムービーでは、この曲が流れます。
song-is-not-set = すべてのムービーで流す曲を1つ選べます。
share = このアルバムを共有
share-help = リンクを持つ人は、無効にするまでこのアルバムを開けます。一人ずつ別のリンクを送ってください。
local-address = このアドレスはこのコンピュータでしか使えません。ほかの端末で使うには「mekiki up --listen」で起動し、ネットワーク上のアドレスでこのページを開いてください。
for-whom = 誰に
they-can = できること
only-look = 見るだけ
look-and-download = 見る、元のファイルをダウンロード、正確な場所を見る
look-and-change = 見る、追加、削除
make-link = リンクを作る
the-link = リンク（表示は今回だけです）
copy = コピー
copied = コピーしました。
without-name = 名前なし
key-rights = { $rights ->
    [read] 見るだけ · { $day }から
    [originals] 見る、元のファイルをダウンロード · { $day }から
   *[write] 見る、追加、削除 · { $day }から
}
revoke = 無効にする
revoke-question = このリンクを無効にしますか？
revoke-named = 「{ $name }」のリンクを無効にしますか？
revoke-consequence = すでに使っているブラウザやプログラムでも、すぐに使えなくなります。
revoke-answer = 完全に無効にする
this-album = このアルバム
album-name = このアルバムの名前
rename = 名前を変更
renamed = 名前を変更しました。
delete-album = このアルバムを削除…
delete-album-question = このアルバムを削除しますか？
delete-album-consequence = 写真、動画、人物、ムービー、本、リンクが完全に消去されます。フォルダから読み込んでいるだけのファイルは残ります。
type-the-name = 続けるには「{ $name }」と入力してください
album-deleted = アルバムを削除しました。
another-album = 別のアルバム
another-album-help = 写真、人物、キーはアルバムごとに分かれています。
new-album-name = 新しいアルバムの名前
create-album = アルバムを作る
keyboard = キーボード
keys-for-looking = 矢印キーで写真の間を移動し、Enter で開きます。写真では ← と → で前後に移動し、Esc で戻ります。
keys-for-editing = Space で選択し、Shift と矢印キーまたはクリックでまとめて選択します。F で、開いている写真をお気に入りにします。
this-browser = このブラウザ
your-rights = { $rights ->
    [admin] すべてのアルバムを見て、変更できます。
    [write] このアルバムを見て、変更できます。
   *[read] このアルバムを見られますが、変更はできません。
}
sign-out = ログアウト

## Uploads

uploads = アップロード
progress = 進み具合
stop = 停止
stopped = 停止しました
drop-hint = ドロップしてアルバムに追加
no-media-in-that = 写真や動画が含まれていませんでした。
uploading = アップロード中：{ $done } / { $total }
analysing = 解析中：{ $done } / { $total }
files-added = 追加 { $count }件
files-known = 登録済み { $count }件
files-not-added = 失敗 { $count }件
upload-state = { $state ->
    [waiting] 待機中
    [sending] アップロード中 { $percent }%
    [analysing] 解析中
    [rejected] 使えない写真・動画です
    [added] 追加しました
    [paired] Live Photo に追加しました
    [duplicate] すでにアルバムにあります
    [hidden] すでにアルバムにあり、非表示です
   *[failed] 失敗しました
}
deleted-meanwhile = その間に削除されました
not-added = 追加できなかったファイル
there-are-none = ありません

## The names of scenes and subjects

label = { $key ->
    [animals] 動物
    [baby] 赤ちゃん
    [bath] お風呂
    [beach] 海
    [birthday] 誕生日
    [boats] 船
    [camping] キャンプ
    [cars-and-motorbikes] 車とバイク
    [cherry-blossom] 桜
    [christmas] クリスマス
    [cycling] サイクリング
    [document] 書類
    [festivals] お祭り
    [fireworks] 花火
    [first-steps] あんよ
    [flowers] 花
    [graduation] 卒業式
    [halloween] ハロウィン
    [kitchen] 台所
    [mealtime] 食事
    [music] 音楽
    [nature] 自然
    [pets] ペット
    [playground] 公園
    [receipt] レシート
    [school-events] 学校行事
    [screenshot] スクリーンショット
    [sightseeing] 観光
    [sleeping] 寝顔
    [snow] 雪
    [sports] スポーツ
    [swimming] プール
    [toys] おもちゃ
    [trains] 電車
    [person] 人
    [bicycle] 自転車
    [car] 車
    [motorcycle] バイク
    [airplane] 飛行機
    [bus] バス
    [train] 電車
    [truck] トラック
    [boat] 船
    [traffic-light] 信号機
    [fire-hydrant] 消火栓
    [stop-sign] 一時停止の標識
    [parking-meter] パーキングメーター
    [bench] ベンチ
    [bird] 鳥
    [cat] 猫
    [dog] 犬
    [horse] 馬
    [sheep] 羊
    [cow] 牛
    [elephant] ゾウ
    [bear] クマ
    [zebra] シマウマ
    [giraffe] キリン
    [backpack] リュック
    [umbrella] 傘
    [handbag] かばん
    [tie] ネクタイ
    [suitcase] スーツケース
    [frisbee] フリスビー
    [skis] スキー
    [snowboard] スノーボード
    [sports-ball] ボール
    [kite] 凧
    [baseball-bat] バット
    [baseball-glove] グローブ
    [skateboard] スケートボード
    [surfboard] サーフボード
    [tennis-racket] ラケット
    [bottle] ボトル
    [wine-glass] ワイングラス
    [cup] コップ
    [fork] フォーク
    [knife] ナイフ
    [spoon] スプーン
    [bowl] お椀
    [banana] バナナ
    [apple] りんご
    [sandwich] サンドイッチ
    [orange] オレンジ
    [broccoli] ブロッコリー
    [carrot] にんじん
    [hot-dog] ホットドッグ
    [pizza] ピザ
    [donut] ドーナツ
    [cake] ケーキ
    [chair] 椅子
    [couch] ソファ
    [potted-plant] 鉢植え
    [bed] ベッド
    [dining-table] 食卓
    [toilet] トイレ
    [tv] テレビ
    [laptop] ノートパソコン
    [mouse] マウス
    [remote] リモコン
    [keyboard] キーボード
    [cell-phone] 携帯電話
    [microwave] 電子レンジ
    [oven] オーブン
    [toaster] トースター
    [sink] 流し台
    [refrigerator] 冷蔵庫
    [book] 本
    [clock] 時計
    [vase] 花瓶
    [scissors] はさみ
    [teddy-bear] ぬいぐるみ
    [hair-drier] ドライヤー
    [toothbrush] 歯ブラシ
   *[other] { $label }
}

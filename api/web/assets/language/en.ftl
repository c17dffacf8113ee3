### The words of the family’s screens. Messages may use variables and selectors, and nothing else of Fluent.

## Everywhere

cancel = Cancel
save = Save
close = Close
delete = Delete
delete-for-good = Delete for good
deleted = Deleted.
saved = Saved.
undo = Undo
undone = Undone.
undo-too-late = This can no longer be undone, since something else has changed.
back = Back
try-again = Try again
show-more = Show more
media-count = { $count ->
    [one] { $count } photo or video
   *[other] { $count } photos and videos
}
picture = { $kind ->
    [video] Video from { $taken }, { $file }
   *[photo] Photo from { $taken }, { $file }
}
still-looking = Still looking at { $media }…
gathering-people = Gathering people…

## Sections, errors and signing in

sections = Sections
photos = Photos
people = People
keepsakes-tab = Movies & books
settings = Settings
status = Status
rollouts = Rollouts
album = Album
add-photos = Add photos
back-to-photos = Back to the photos
admin-only = This is for the admin
admin-only-help = This page covers every album, so it takes the admin key.
not-found = Not found
not-here = This is not here
not-here-help = It may have been deleted or merged, or your key may be for another album.
error = Error
did-not-work = That did not work
unreachable = mekiki cannot be reached. Is it still running?
server-error = The server answered with error { $status }.
problem = { $detail }
cause = { $message }
welcome = Welcome to mekiki
sign-in-help = Open the link that “mekiki up” printed, or paste the key that you were given.
key = Key
sign-in = Sign in
link-refused = That link no longer works.
key-refused = That key was not accepted.
still-signed-in = You are still signed in as yourself. To see what this link shows, open it in a private window.
switch-question = Switch to another album?
switch-consequence = This link is for another album. To come back to this one, you will need its link again.
switch-answer = Switch

## The timeline

search = Search
search-by-words = Search by words
search-example = Search: a name, a date, a place, “on a swing”
understood = Understood
remove-filter = { $kind ->
    [written] Remove word: { $label }
   *[other] Remove { $kind }: { $label }
}
quote-hint = To search for the words themselves, put them in quotes: "{ $text }"
filters = Filters
like-this = Like this
all-together = All together
period = Period
any-time = Any time
jump-to-month = Jump to a month
jump-to = Jump to…
newest = The newest
place = Place
anywhere = Anywhere
scene = Scene
any-scene = Any scene
subject = Subject
any-subject = Any subject
step-label = Label
any-label = Any label
kind = Kind
any-kind = Any kind
videos = Videos
smiling = Smiling
favourites = Favourites
best-only = Best shots only
hidden = Hidden
clear-filters = Clear filters
best-match-first = Best match first
most-alike-first = Most alike first
best = Best
shots = shots
not-searched = Not searched: { $media }, analysed with a model that cannot read words.
not-added-count = { $count ->
    [one] { $count } file not added
   *[other] { $count } files not added
}
choose-files = Choose photos and videos
make-keepsake-of-these = Make a movie or book…
correct-all = Correct all that match…
show-news = Show what’s new
nothing-matches = Nothing matches
nothing-matches-help = Try other words, fewer filters, or a longer time.
show-everything = Show everything
look-among-hidden = Look among the hidden
no-photos = No photos yet
no-photos-help = They will appear here as soon as someone adds them.
empty-album = Your album starts here
empty-album-help = Drop photos, videos or whole folders anywhere on this page. mekiki sorts them by month, picks the best of each burst and gathers the people in them.

## Selecting

select = Select
select-file = Select { $file }
selection = Selection
selected = { $count } selected
whole-day = Whole day
whole-burst = Whole burst
favourite = Favourite
unfavourite = Unfavourite
hide = Hide
unhide = Unhide
done = Done
marked-many = { $how ->
    [favorite-true] Now favourites: { $media }.
    [favorite-false] No longer favourites: { $media }.
    [hidden-true] Hidden: { $media }.
   *[hidden-false] Back in the timeline: { $media }.
}
delete-many-question = Delete { $media }?
delete-many-consequence = They leave the album for good, with every shot of a stack. mekiki’s copies are erased too.
deleted-many = Deleted: { $media }.

## Correcting a date or a place

date-and-place = Date and place
correct-one = Correct the date or place
correct-many = Correct { $media }
now = Now: { $facts }.
correction-help = Change only what is wrong. The files stay as they are.
with-other-shots = { $count ->
    [one] With 1 more shot of the same stack
   *[other] With { $count } more shots of the same stacks
}
date-and-time = Date and time
time-example = 2024-05-03 14:52, 2024-05 or 2024
calendar = Calendar
stack-date-help = A day alone keeps the times of a stack. With only a month or a year, its shots become separate photos.
shift-by-hours = Or shift by hours
shift-example = 9, or -7
place-example = Kyoto, Japan, or 35.01,135.77
namesakes = Towns with this name
saved-as = Saved as { $city }, { $country }.
correction-refused = { $why }
partly-corrected = Some are corrected already. Save again for the rest.
reset-corrections = Remove earlier corrections…
reset-question = Remove the corrections of { $media }?
reset-consequence = Every date and place that you gave them goes. They get those of their files again.
reset-answer = Remove corrections

## A photo or a video

back-key = Back (Esc)
previous = Previous
previous-key = Previous (←)
next = Next
next-key = Next (→)
favourite-key = Favourite (F)
more-like-this = More like this
download = Download
download-photo = Download photo
download-video = Download video
part = Separate the video
part-question = Separate the video from this photo?
part-consequence = The video gets its own place in the timeline, and is never joined to a photo again.
part-answer = Separate
parted = Separated.
stack-question = { $hidden ->
    [true] Hide the whole stack?
   *[false] Unhide the whole stack?
}
stack-consequence = { $hidden ->
    [true] This is one of { $count } shots. Everyone with a link still sees those that are not hidden.
   *[false] This is one of { $count } hidden shots.
}
whole-stack = { $hidden ->
    [true] Hide all { $count }
   *[false] Unhide all { $count }
}
only-this-shot = Only this shot
hidden-outcome = { $hidden ->
    [true] Hidden. The timeline’s “Hidden” filter finds it again.
   *[false] Back in the timeline.
}
delete-one-question = { $kind ->
    [photo] Delete this photo?
    [video] Delete this video?
    [movie] Delete this movie?
    [photobook] Delete this photobook?
   *[other] Delete this file?
}
delete-one-consequence = { $file } leaves the album for good. If it was uploaded, mekiki’s copy is erased too.
other-shots-stay = { $count ->
    [one] The other shot of its stack stays.
   *[other] The { $count } other shots of its stack stay.
}
pending = Still being looked at
pending-help = It will appear here as soon as it is ready.
not-analysed = This could not be analysed
layers = Show on the picture
faces = Faces
skeletons = Skeletons
subjects = Subjects
live = Live
browser-cannot-play = This browser cannot play this video. Download it to watch it.
preparing-video = Preparing this video for your browser. That is needed only once.
video-unplayable = This video cannot be played here. { $why }. Download it to watch it.
appearances = Who and what, when
other-faces = Other faces
best-second = Best second
stretch = { $name }, { $from } to { $to }

## Its details

details = Details
taken = Taken
time-taken = { $precision ->
    [hours] { $day }, { $time } (may be out by a time zone)
    [guess] { $day }, { $time } (a guess)
   *[second] { $day }, { $time } (UTC{ $offset })
}
dated-by = Dated by
date-source = { $source ->
    [user] A correction
    [exif] The camera
    [quicktime] The camera
    [gps] The GPS fix
    [sidecar] A sidecar, or the app that added it
    [file_name] The file’s name
    [exif_modified] The last edit
    [modified] When the file was last saved
    [upload] When it was added
   *[other] The file’s metadata
}
town = Town
names-credit = Place names are from GeoNames
opens-map = Opens OpenStreetMap
damage = Damage
damage-note = The file is cut short, so it stays out of movies and books
missing = Missing
missing-note = Its file is gone from its folder, so it stays out of the timeline
kept-out = Kept out
kept-out-note = It has the label { $labels }, so it stays out of movies and books
unchecked-note = It stays out of movies and books until it is checked for { $labels }
camera = Camera
size = Size
length = Length
file = File
pipeline = Pipeline
none = None
show = Show
see-workflow = See its workflow in Temporal

## Its quality

quality = How it turned out
this-shot = This shot
best-shot = Best shot
runner-up = Runner-up
not-seen = Not seen
pin = Pin as the best shot
unpin = Unpin, and let mekiki choose
one-of-shots = { $best ->
    [true] Best of { $size } shots
   *[false] One of { $size } shots
}
reason = { $key ->
    [rating] First impression
    [sharpness] Sharpness
    [exposure] Light
    [eyes_open] Open eyes
    [smiles] Smiles
    [framing] Framing
   *[score] Overall
}
advantage = { $key ->
    [rating] looks better as a whole
    [sharpness] is sharper
    [exposure] is better lit
    [eyes_open] has more open eyes
    [smiles] has bigger smiles
   *[framing] cuts people off less
}
winner = { $won ->
    [true] This shot
   *[false] The best shot
}
loser = { $won ->
    [true] the runner-up
   *[false] this one
}
best-is-hidden = The best shot of this burst is hidden.
better-but-hidden = This shot scores higher, but is left out while it is hidden.
won-by-pin = { $overruled ->
    [true] { $winner } was pinned by hand, although { $loser } scores higher.
   *[false] { $winner } was pinned by hand.
}
won-by-stars = { $stars ->
    [5] { $winner } won because it has five stars in another program.
   *[other] { $winner } won because { $loser } was rejected in another program.
}
won-narrowly = { $tied ->
    [true] { $winner } and { $loser } score the same, so either would do.
   *[false] { $winner } scores a little higher than { $loser }, with no one reason standing out.
}
won-because = { $count ->
    [0] { $winner } won because it { $gains }.
   *[other] { $winner } won because it { $gains }, although { $loser } { $losses }.
}

## Its faces

who-is-here = Who is here
more-faces = More faces
not-recognised = Not recognised
a-face = A face
is-smiling = smiling
eyes-closed = eyes closed
at-second = at { $clock }
age-months = { $months ->
    [0] newborn
    [one] 1 month old
   *[other] { $months } months old
}
age-years = { $months ->
    [0] { $years } years old
    [one] { $years } years 1 month old
   *[other] { $years } years { $months } months old
}
thats-right = That’s right
this-is = This is…
not-this-person = Not this person
confirmed = Confirmed.
remembered = Thanks. mekiki will remember that.
add-face = Add a missed face
remove-face = Remove this face
face-removed = The face is removed.
face-box = The face’s box
drawing-help = Drag a box around the face.
drawing-keys = The arrow keys move it, and with Shift change its size.
say-who = Say who it is…

## People

unnamed = Unnamed
is-hidden = hidden
who-is-this = Who is this?
find-by-name = Find by name
nobody-to-choose = There is nobody to choose.
someone-new = Someone new
someone-new-named = Someone new: { $name }
hidden-people = Hidden people
everyone-else = Everyone else
nobody-hidden = Nobody is hidden
nobody-hidden-help = Passers-by can be hidden from their own page, and then wait here.
no-people = No people yet
no-people-help = Someone appears here once their face is clear in a few photos or videos.
recognition-off = Face recognition is off
recognition-off-help = With it on, everyone gets an album of their own.
name = Name
add-name = Add a name
save-name = Save name
name-and-birth-date = Name and birth date
birth-date = Birth date
birth-date-help = A birth date is optional. It gives the age in each photo and rules out earlier ones.
born = born { $day }
born-question = Born on { $day }?
born-consequence = { $media } from before that day would leave this person. Correcting the date undoes that.
save-date = Save the date
person-hidden = { $hidden ->
    [true] Hidden. “Hidden people” lists them.
   *[false] Back among the people.
}
person-without-photos = No photos to show
person-without-photos-help = A face comes here when you choose “This is…” beside it.
delete-person = Delete…
delete-person-question = Delete this person?
delete-person-consequence = Their name, birth date and your corrections are erased. Their photos and videos stay.
merge-with = Merge…
who-is-the-same = Who is the same person?
merge-question = Merge these two?
same-namesake = Is this the same { $name }?
merged-into-one = Their photos and videos come together in one album.
merged-into-named = Their photos and videos come together in one album, named { $name }.
merge-drops = { $count ->
    [0] No name or birth date is lost.
   *[other] This drops { $dropped }.
}
the-name = the name “{ $name }”
the-birth-date = the birth date { $day }
merge-keeps-out = The birth date { $day } keeps out up to { $media }.
hide-merged = One of them is hidden. Hide the merged person too
keep-apart = Keep apart
merge = Merge
merged = Merged.
merged-and-hidden = Merged, and hidden.
split = Split…
split-title = Split { $name }
split-question = Which faces are not { $name }?
this-person = this person
split-help = Those that you choose become a new person, whom you can name or merge with someone else.
faces-chosen = { $count ->
    [one] 1 face chosen
   *[other] { $count } faces chosen
}
make-person = Make a new person
split-done = These faces are now a person of their own.

## The review

review = Review faces
review-help = Is each pair one person? Answer those that you are sure of.
is-this = Is this { $name }?
is-this-same = Is this the same person?
question-note = { $kind ->
    [face] Not in anyone’s album yet.
    [confirm] It is in their album now.
    [merge] Yes brings along { $media }.
   *[pair] Yes makes a new person.
}
whole-picture = The whole picture
picture-of = The picture of { $name }
other-face = the other face
yes = Yes
no = No
someone-else = It is someone else…
it-is = It is: { $name }
answered = { $count } of { $total } answered
yes-to-rest = Yes to the rest
save-and-go-on = Save and go on
skip-these = Skip these
answers-gone = { $count ->
    [one] 1 answer was about a picture or a person that is gone.
   *[other] { $count } answers were about pictures or people that are gone.
}
nothing-to-review = Nothing to review
nothing-to-review-help = New photos may bring new questions.
skipped-count = { $count ->
    [one] You skipped 1 question
   *[other] You skipped { $count } questions
}
skipped-help = There are no others for now.
ask-again = Ask them again
back-to-people = Back to the people

## Movies and books

keepsakes = Movies and books
movie = Movie
photobook = Photobook
keepsake-kind = { $kind ->
    [movie] movie
   *[photobook] photobook
}
make-keepsake = Make a movie or a book
make-keepsake-help = mekiki picks the best of these, and you can change its choice afterwards.
make = Make
a-movie = A one-second movie
a-photobook = A photobook
first-to-last = From the first to the last
all-of = All of { $year }
quarter = { $quarter } { $year }
months = { $first } – { $last } { $year }
make-it = Make it
open-it = Open it
no-keepsakes = No movies or books yet
no-keepsakes-help = A movie gives each of a period’s best moments one second. A photobook is a PDF, ready to print.
moments = { $count ->
    [one] 1 moment
   *[other] { $count } moments
}
photo-count = { $count ->
    [one] 1 photo
   *[other] { $count } photos
}
keepsake-state = { $state ->
    [pending] Being made…
    [ready] Ready
   *[failed] Could not be made
}
making = { $again ->
    [true] Making the new { $kind }…
   *[false] Making the { $kind }…
}
making-failed = The { $kind } could not be made.
earlier-file = You still have the earlier { $kind }.
movie-unplayable = This browser cannot play the movie. Download it to watch it.
download-keepsake = { $kind ->
    [movie] Download the movie ({ $size })
   *[photobook] Download the PDF ({ $size })
}
make-it-yours = Make it yours
title = Title
title-example = The album’s name
shape = Shape
landscape = Landscape, for a television
portrait = Portrait, for a phone
music = Music
add-music = Add music…
change-music = Change…
remove-music = Remove music
play-album-song = Play the album’s song
has-album-song = This movie has the album’s song.
has-own-music = This movie has your music.
has-no-music = Add a song from a file of your own.
sending-file = Sending { $file }…
music-added = Music added.
file-not-added = { $file } was not added. { $why }
render-again = Render again
choose-again = Choose again
choose-again-question = Choose again?
choose-again-consequence = mekiki picks again from the whole period. What you put in or took out stays that way.
choose = Choose
delete-keepsake-consequence = Its photos and videos stay in the album. mekiki will not make it again unless you ask.
items = What is in it, and why
add-item = Add…
added = Added.
added-in-place = Added, in place of the weakest page.
cover = Cover
page-number = Page { $page }
prints-small = Prints small
prints-small-help = It has too few pixels to fill a page
swap = Swap…
swapped = Swapped. The new one takes its place by date.
cover-swapped = That is the cover now.
take-out = Take out
taken-out = Taken out.
taken-out-and-replaced = Taken out, and the next best comes in.
taken-out-items = Taken out
put-back = Put back
set-aside = { $count ->
    [one] Left out while hidden: 1 item. Unhiding puts it back.
   *[other] Left out while hidden: { $count } items. Unhiding puts them back.
}
replacement-question = { $purpose ->
    [swap] What should take its place?
    [cover] Which photo is the cover?
   *[add] What should come in?
}
from-period = From
is-video = video
all-in-it = Everything from this period is in it already.
next-best = The next best
ground = { $key ->
    [user] You chose it.
    [special_day] Its day stands out.
    [shares_page] Shares a page.
    [fair_share] Gives everyone a fair share.
   *[spread] The best from around that day.
}
virtues = It { $virtues }.
virtue = { $key ->
    [favorite] is a favourite
    [named_person] shows someone you named
    [smile] has a smile
    [quality] turned out well
    [best_of_burst] is the best shot of its burst
   *[video] is a video
}
decided = { $how ->
    [rated_by] Rated by “{ $step }”.
    [second_by] Its second was chosen by “{ $step }”.
   *[passed] Checked by “{ $step }”.
}

## Settings

album-summary = { $on ->
    [true] Album “{ $name }” · { $zone } · face recognition on
   *[false] Album “{ $name }” · { $zone } · face recognition off
}
album-language = Language of this album’s page, movies and books
time-zone = Time zone
time-zone-help = For photos and videos that do not say where they were taken.
save-time-zone = Save time zone
time-zone-saved = Time zone saved.
recognition = Face recognition
recognition-help = Gives everyone an album of their own. Switching it off erases what mekiki has learnt of how they look. Names are kept, with which photos they belong to.
recognise-people = Recognise people in this album
recognition-off-question = Switch face recognition off?
recognition-off-consequence = What mekiki has learnt of how this album’s faces look is erased. Your photos and videos stay. Names, birth dates, your corrections and which photos those people are in are kept, and apply again if you switch it back on. To erase those too, delete the people first.
recognition-off-answer = Switch off and erase
recognition-switched = { $on ->
    [true] Face recognition is on.
   *[false] Face recognition is off.
}
schedule-help = mekiki makes these by itself when a period with enough photos has ended. Each child also gets a movie on their birthday.
every-month = Every month
every-quarter = Every quarter
every-year = Every year
only-when-asked = Only when I ask
monthly-photobook = A photobook every month
choose-song = Choose a song…
remove-song = Remove the song
song-is-set = Movies without music of their own play your song.
song-is-not-set = One song can play in all movies.
share = Share this album
share-help = Whoever has a link can open this album, until you revoke it. Send each person their own.
local-address = This address works on this computer only. For other devices, start with “mekiki up --listen”, and open this page by the computer’s address in your network.
for-whom = For whom
they-can = They can
only-look = Only look
look-and-download = Look, download originals and see exact places
look-and-change = Look, add and delete
make-link = Make a link
the-link = The link, shown only this once
copy = Copy
copied = Copied.
without-name = Without a name
key-rights = { $rights ->
    [read] Can only look · since { $day }
    [originals] Can look and download originals · since { $day }
   *[write] Can look, add and delete · since { $day }
}
revoke = Revoke
revoke-question = Revoke this link?
revoke-named = Revoke the link for { $name }?
revoke-consequence = It stops working at once, also in the browsers and programs that have used it.
revoke-answer = Revoke for good
this-album = This album
album-name = This album’s name
rename = Rename
renamed = Renamed.
delete-album = Delete this album…
delete-album-question = Delete this album?
delete-album-consequence = Its photos, videos, people, movies, books and links are erased for good. Files that mekiki only reads from a folder stay there.
type-the-name = To go on, type “{ $name }”
album-deleted = The album is deleted.
another-album = Another album
another-album-help = Each album has its own photos, people and keys.
new-album-name = New album’s name
create-album = Create album
keyboard = Keyboard
keys-for-looking = The arrow keys move among the photos, and Enter opens one. In a photo, ← and → turn the page, and Esc goes back.
keys-for-editing = Space selects a photo, and Shift with an arrow or a click selects many. F marks the open photo as a favourite.
this-browser = This browser
your-rights = { $rights ->
    [admin] You can see and change every album.
    [write] You can see and change this album.
   *[read] You can see, but not change, this album.
}
sign-out = Sign out

## Uploads

uploads = Uploads
progress = Progress
stop = Stop
stopped = Stopped
drop-hint = Drop to add to the album
no-media-in-that = There were no photos or videos in that.
uploading = Uploading: { $done } of { $total }
analysing = Analysing: { $done } of { $total }
files-added = { $count ->
    [one] 1 file added
   *[other] { $count } files added
}
files-known = { $count } already there
files-not-added = { $count } not
upload-state = { $state ->
    [waiting] Waiting
    [sending] Uploading { $percent }%
    [analysing] Analysing
    [rejected] Not a usable photo or video
    [added] Added
    [paired] Added to its Live Photo
    [duplicate] Already in the album
    [hidden] Already in the album, and hidden
   *[failed] Failed
}
deleted-meanwhile = It was deleted meanwhile
not-added = Files that were not added
there-are-none = There are none

## The names of scenes and subjects

label = { $label }
